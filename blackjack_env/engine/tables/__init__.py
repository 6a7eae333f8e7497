"""Tables that the kernel plays. Outside the kernel, only this package knows their records."""
