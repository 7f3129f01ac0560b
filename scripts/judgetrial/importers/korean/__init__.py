"""Published experiments imported as evidence."""
