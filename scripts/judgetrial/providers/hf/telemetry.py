"""Keeping the Hub's client from calling home."""


def disable_telemetry() -> None:
    """Turn off the Hub client's telemetry, which contacts huggingface.co even to load a cached model."""
    from huggingface_hub import constants

    constants.HF_HUB_DISABLE_TELEMETRY = True
