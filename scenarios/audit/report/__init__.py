"""An audit's findings in words, for the page and the terminal."""
