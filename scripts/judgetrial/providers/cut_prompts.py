"""Noticing that a server cut a prompt to fit its context, and answered without saying so."""

import re

from judgetrial.common.answers import ParsedReply

# No context is shorter. A lower count is a placeholder, or leaves out what the server had cached.
SHORTEST_CONTEXT = 500
CHARS_PER_TOKEN = 5
# A smaller request is never taken for cut.
FEWEST_BYTES_CUT = SHORTEST_CONTEXT * CHARS_PER_TOKEN
# Chinese and Japanese have no spaces, so six characters count as a word.
_UNSPACED = r"\u3040-\u30ff\u4e00-\u9fff"
# Left for `re` to compile on first use, which takes milliseconds for such wide ranges.
_WORD = rf"[{_UNSPACED}]{{1,6}}|\w[^\s\\,{_UNSPACED}]*"


def fewest_tokens(prompt: str) -> int:
    """A number of tokens that any server's count of this prompt exceeds.

    It goes by words, since a run of dashes or spaces takes many bytes and few tokens, while a word takes a
    token or more. Some gateways just count a token for four characters, so it stays below that too.
    """
    return min(len(re.findall(_WORD, prompt)) * 3 // 4, len(prompt) // CHARS_PER_TOKEN)


def refuse_cut_prompt(parsed: ParsedReply, fewest: int | None) -> None:
    """Make a reply `too_long` if it counts fewer input tokens than its prompt has."""
    counted = parsed.usage.input if parsed.usage else 0
    if fewest and SHORTEST_CONTEXT <= counted < fewest and parsed.status in ("ok", "invalid", "unparsed"):
        parsed.status, parsed.answers, parsed.written = "too_long", {}, None
        parsed.detail = f"the server read {counted:,} of over {fewest:,} tokens; raise its context length"
