"""The schema, and the presets that make one."""
