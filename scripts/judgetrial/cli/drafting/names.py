"""The words in a column's name that tell what it holds."""

import re

from judgetrial.inputs.values import fold


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def words_in(name: str) -> list[str]:
    """Split a name such as `raterA_score2` into its words and numbers, in lower case."""
    return re.findall(r"[^\W\d_]+|\d+|#", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def is_named(name: str, vocabulary: frozenset[str]) -> bool:
    """Whether a name holds one of these words, or its plural."""
    return any(word in vocabulary or word.removesuffix("s") in vocabulary for word in words_in(name))


def as_setting_name(name: str) -> str:
    """Make a column's name fit to be the name of a question."""
    return re.sub(r"\W+", "_", fold(name)).strip("_")[:50] or "answer"


ID = _words("id uuid uid qid key no nr number ref idx index ind realidx # 번호")
FAMILY = _words("family customer user group conversation pair thread")
GOLD = _words(
    "gold golden label expected correct correctness truth gt target verdict winner preference preferred "
    "annotation cop y 정답 라벨 레이블"
)
# The answer to a quiz, or else a model's answer that is to be judged.
ANSWER = _words("answer answerkey ans 답")
RATING = _words(
    "rating score grade star quality severity level coherence consistency fluency relevance helpfulness "
    "correctness complexity verbosity overall 점수"
)
# Text that was written by someone who knew the answer.
NOTES = _words(
    "note rationale reason reasoning explanation explain exp cot justification critique feedback comment "
    "solution analysis reviewer annotator evaluation judgment judgement result 비고 메모 해설 풀이 근거"
)
REFERENCE = _words("reference ideal best right incorrect wrong chosen rejected hallucinated 모범답안")
RATER = _words("rater annotator labeler labeller human expert worker turker coder reviewer 평가자")
JUDGE = _words(
    "judge grader evaluator llm model ai auto pred predicted prediction yhat proxy classifier baseline "
    "gpt chatgpt claude gemini llama qwen mistral deepseek sonnet opus haiku gemma jev mini flash old"
)
METADATA = _words(
    "subject subset source dataset benchmark domain language lang dialect locale year period date time "
    "timestamp created updated turn meta metadata info version url link model author split fold channel "
    "country region difficulty"
)
# What a table is sorted into: a question where nothing else is one, and otherwise a fact about the case.
CATEGORY = _words("category topic type task")
CONFIDENCE = _words("confidence conf certainty")
PROBABILITY = _words("probability probabilitie prob proba p")
SCORE = _words("score logit logprob reward")
MEASURE = CONFIDENCE | PROBABILITY | SCORE | _words("cost usd latency elapsed token usage ms")
