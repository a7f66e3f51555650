"""What images do when they are run: applications, stores, and the programs of the platform."""
