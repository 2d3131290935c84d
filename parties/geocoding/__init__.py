"""Offline geocoding against a gazetteer."""
