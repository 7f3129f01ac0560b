"""Real piles for the benchmarks, and a pile run from start to finish."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from judgetrial.stats.pile import allowed_disagreements, next_step

SCORES = Path(__file__).parents[2] / "shared" / "data" / "scores"


@dataclass(frozen=True)
class Pile:
    name: str
    confidence: np.ndarray
    predicted: np.ndarray
    wrong: np.ndarray  # the strong judge disagrees


def mmlu(folder: Path, cheap: str, strong: str) -> Pile:
    table = pd.read_csv(folder / "mmlu.csv", keep_default_na=False)
    answers = table[f"{cheap}_answer"]
    wrong = (answers != table[f"{strong}_answer"]).to_numpy()
    confidence = table[f"{cheap}_confidence"].to_numpy(float)
    return Pile(f"mmlu, {cheap} → {strong}", confidence, pd.factorize(answers)[0], wrong)


def misinfo(folder: Path) -> Pile:
    table = pd.read_csv(folder / "misinfo.csv")
    answers = table["Yhat (GPT4o)"]
    wrong = (answers != table["Y"]).to_numpy()
    return Pile("misinfo, GPT-4o → label", table["confidence"].to_numpy(), pd.factorize(answers)[0], wrong)


def onto(folder: Path) -> Pile:
    table = pd.read_csv(folder / "onto.csv")
    yes = table["proxy_score"].to_numpy()
    answers = (yes >= 0.5).astype(int)
    return Pile(
        "onto, proxy → label", np.maximum(yes, 1 - yes), answers, answers != table["label"].to_numpy()
    )


def main_rows(folder: Path) -> list[tuple[Pile, float]]:
    """Four real piles, each with two targets."""
    targets = [
        (mmlu(folder, "gpt-4o-mini", "gpt-4o"), (0.9, 0.95)),
        (mmlu(folder, "llama3.1-70b", "llama3.1-405b"), (0.95, 0.98)),
        (misinfo(folder), (0.9, 0.95)),
        (onto(folder), (0.99, 0.995)),
    ]
    return [(pile, target) for pile, both in targets for target in both]


def run(pile: Pile, target: float, delta: float, seed: int) -> tuple[int, int, int]:
    """Strong calls made, disagreements left in the final answers, and rounds taken."""
    agrees: dict[int, bool] = {}
    rounds = 0
    while ask := next_step(pile.confidence, pile.predicted, agrees, target, delta, seed).ask:
        agrees.update(zip(ask, (~pile.wrong[ask]).tolist(), strict=True))
        rounds += 1
    return len(agrees), int(pile.wrong.sum() - pile.wrong[list(agrees)].sum()), rounds


def hindsight_limit(pile: Pile, target: float) -> float:
    """The least share of cases that a cut in the confidence order must escalate, over 200 orders of ties."""
    cases = len(pile.wrong)
    allowed = allowed_disagreements(cases, target)
    random = np.random.RandomState(0)
    orders = (np.lexsort((random.rand(cases), -pile.confidence)) for _ in range(200))
    return float(np.mean([np.mean(np.cumsum(pile.wrong[order]) > allowed) for order in orders]))
