"""Many trainings at once: sweeps over recipes, tables and seeds, and the benchmark."""
