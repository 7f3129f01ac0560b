"""Users' own functions as judges: finding them, telling their versions apart, and reading what they return."""
