"""What every step shares: errors, hashes, files and limits."""
