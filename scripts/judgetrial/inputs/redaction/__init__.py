"""Keys, tokens and personal data in cases, replaced by masks before anything is sent or shown."""
