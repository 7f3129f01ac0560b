"""Hugging Face models on this machine. Only `model` can be imported without the extra `local`."""
