"""Agents as files: our own saved agents, and the charts and counters that people keep."""
