"""What `judgetrial publish` lets through. Everything is listed to be kept, and no text is searched."""
