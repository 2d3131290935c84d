"""The model for a single CLK, whose one score says nothing of which fields agree."""
