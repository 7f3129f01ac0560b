"""Loading a model quietly, from the cache where possible, and never running code that comes with it."""

from contextlib import suppress
from typing import Any

import huggingface_hub
import torch
import transformers

from judgetrial.common.errors import UserError
from judgetrial.providers.hf.causal import Causal
from judgetrial.providers.hf.classifier import Classifier
from judgetrial.providers.hf.nli import Nli
from judgetrial.providers.hf.scorer import Scorer
from judgetrial.providers.hf.seq2seq import Seq2Seq
from judgetrial.providers.hf.telemetry import disable_telemetry
from judgetrial.providers.hf.tokens import TokenReader

FAMILIES: dict[str, tuple[Any, type[Scorer]]] = {
    "seq2seq": (transformers.AutoModelForSeq2SeqLM, Seq2Seq),
    "causal": (transformers.AutoModelForCausalLM, Causal),
    "nli": (transformers.AutoModelForSequenceClassification, Nli),
    "classifier": (transformers.AutoModelForSequenceClassification, Classifier),
}


def load(model: str, revision: str, kind: str | None, dtype: str | None) -> Scorer:
    """Load a model from the cache, or else download it, and return its scorer. Any failure is a UserError."""
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    transformers.logging.disable_progress_bar()
    huggingface_hub.logging.set_verbosity_error()
    disable_telemetry()
    try:
        with suppress(OSError):  # Not in the cache, or not all of it.
            return build(
                model, kind, dtype, revision=revision, trust_remote_code=False, local_files_only=True
            )
        return build(model, kind, dtype, revision=revision, trust_remote_code=False)
    except Exception as error:  # Each file format and architecture raises its own.
        reason = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise UserError(
            f"Cannot load the local model {model}@{revision}: {reason}.\n"
            "Check its name, revision and kind. Its first use needs a connection to huggingface.co. "
            "If it does not fit in memory, `dtype: bfloat16` halves its size."
        ) from error


def build(name: str, kind: str | None, dtype: str | None, **source: Any) -> Scorer:
    """Load a model's weights and tokenizer into the scorer of its kind. `source` goes to transformers."""
    config = transformers.AutoConfig.from_pretrained(name, **source)
    auto, scorer = FAMILIES[kind or kind_of(config)]
    device = torch.accelerator.current_accelerator(check_available=True)
    # Half precision makes an answer depend visibly on what shares its batch.
    model, loaded = auto.from_pretrained(name, dtype=dtype or "float32", output_loading_info=True, **source)
    if loaded["missing_keys"]:  # transformers would fill them with random numbers.
        raise ValueError(f"it has no weights for {min(loaded['missing_keys'])}")
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
    stated = (
        getattr(config.get_text_config(), key, None) for key in ("max_position_embeddings", "n_positions")
    )
    limit = min([tokenizer.model_max_length, *filter(None, stated)])
    return scorer(model.to(device or "cpu"), TokenReader(tokenizer, limit))


def kind_of(config: Any) -> str:
    """Tell from a model's config whether it is `seq2seq`, `causal` or `nli`."""
    architecture = (config.architectures or [""])[0]
    if architecture.endswith("ForSequenceClassification"):
        return "nli"
    if config.is_encoder_decoder:
        return "seq2seq"
    if architecture.endswith(("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")):
        return "causal"
    raise ValueError(f"its architecture {architecture!r} is not seq2seq, causal or nli")
