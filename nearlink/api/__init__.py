"""The functions and results that `import nearlink` gives."""
