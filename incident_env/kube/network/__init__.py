"""Where a connection ends: names, Services, Ingresses, policies and certificates."""
