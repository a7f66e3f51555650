"""The agents that ship with incident-env. They register through entry points, like anyone's."""
