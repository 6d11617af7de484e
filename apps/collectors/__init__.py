"""Collectors: one module a service, all behind `interface.Collector`."""
