"""Agents as files: our own, stable-baselines3's, and the charts that people keep."""
