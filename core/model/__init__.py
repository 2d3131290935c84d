"""Who is who: one model of a pair of records, fitted with no labels. docs/model.md states it."""
