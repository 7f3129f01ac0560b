"""cases.html: every case with its text, answers, requests and replies, in one file."""
