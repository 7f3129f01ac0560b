"""What a model's chat template puts around a prompt."""

from typing import Any

from judgetrial.providers.hf.telemetry import disable_telemetry
from judgetrial.providers.thinking import missing_end_tag

SLOT = "JUDGETRIALSLOT"


def chat_around_slot(tokenizer: Any) -> str:
    """The text up to the model's reply, with `SLOT` for the prompt and thinking off if the template allows."""
    messages = [{"role": "user", "content": SLOT}]
    return str(
        tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False, enable_thinking=False
        )
    )


def forces_thinking(model: str, revision: str) -> bool:
    """Whether a model's template opens a think block regardless. False if the model is not on this machine."""
    try:
        from transformers import AutoTokenizer

        disable_telemetry()
        tokenizer = AutoTokenizer.from_pretrained(
            model, revision=revision, trust_remote_code=False, local_files_only=True
        )
        return bool(tokenizer.chat_template and missing_end_tag(chat_around_slot(tokenizer)))
    except Exception:  # Each file format raises its own. Loading the model for a run reports it.
        return False
