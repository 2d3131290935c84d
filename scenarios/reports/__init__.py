"""The one page template and figure style that every report shares."""
