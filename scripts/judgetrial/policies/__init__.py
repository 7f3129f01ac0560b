"""The rules by which a cascade routes a case. Each kind is one class, listed in `kinds`."""
