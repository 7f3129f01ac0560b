"""Strong calls for recall and precision on an unlabelled pile: judgetrial beside the real BARGAIN_PR.

pip install --no-deps --target .venv/bargain bargain==0.1.3 tqdm
PYTHONPATH=.venv/bargain python benchmarks/recall.py

Both read recorded answers; no model is called.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from BARGAIN import BARGAIN_PR, Oracle, Proxy
from score_sets import SCORES

from judgetrial.stats.recall import search_pile

DELTA = 0.1
BLIND_SHARE = 0.15


@dataclass(frozen=True)
class DefectPile:
    """The cheap judge's chance of a defect for each case, and whether the strong judge finds one."""

    name: str
    scores: np.ndarray
    defects: np.ndarray


def real_piles(folder: Path) -> list[DefectPile]:
    """Misinfo, onto, and the MMLU questions that GPT-4o mini answers otherwise than GPT-4o."""
    misinfo, onto = pd.read_csv(folder / "misinfo.csv"), pd.read_csv(folder / "onto.csv")
    mmlu = pd.read_csv(folder / "mmlu.csv", keep_default_na=False)
    chances = np.where(misinfo["Yhat (GPT4o)"] == "misinfo", misinfo["confidence"], 1 - misinfo["confidence"])
    differs = mmlu["gpt-4o-mini_answer"] != mmlu["gpt-4o_answer"]
    return [
        DefectPile("misinfo", chances, (misinfo["Y"] == "misinfo").to_numpy()),
        DefectPile("onto", onto["proxy_score"].to_numpy(), (onto["label"] == 1).to_numpy()),
        DefectPile("mmlu", 1 - mmlu["gpt-4o-mini_confidence"].to_numpy(float), differs.to_numpy()),
    ]


def with_blind_spot(pile: DefectPile) -> DefectPile:
    """The pile, with some of its defects given the scores of random clean cases."""
    random, scores = np.random.RandomState(0), pile.scores.copy()
    hidden = random.choice(np.flatnonzero(pile.defects), round(BLIND_SHARE * pile.defects.sum()), False)
    scores[hidden] = random.choice(pile.scores[~pile.defects], len(hidden))
    return DefectPile(f"{pile.name}, blind spot", scores, pile.defects)


class RecordedProxy(Proxy):
    """Gives BARGAIN the cheap judge's recorded scores."""

    def __init__(self, pile: DefectPile) -> None:
        super().__init__(verbose=False, max_workers=1)
        self.pile = pile

    def proxy_func(self, case: int) -> tuple[int, float]:
        score = self.pile.scores[case]
        return int(score >= 0.5), max(score, 1 - score)


class RecordedOracle(Oracle):
    """Gives BARGAIN the strong judge's recorded answers, and notes which it asks for."""

    def __init__(self, pile: DefectPile) -> None:
        super().__init__(verbose=False, max_workers=1)
        self.pile, self.asked = pile, set()

    def oracle_func(self, case: int, proxy_output: object) -> tuple[bool, int]:
        self.asked.add(case)
        answer = int(self.pile.defects[case])
        return answer == proxy_output, answer


def misses(pile: DefectPile, flagged: list[int], target: float) -> bool:
    """Whether these flags fall short of the target, in recall or in precision."""
    return pile.defects[flagged].sum() < target * max(pile.defects.sum(), len(flagged)) - 1e-9


def run_bargain(pile: DefectPile, target: float, seed: int) -> tuple[float, bool]:
    """The share of cases that BARGAIN_PR asks about, and whether it misses the target."""
    oracle = RecordedOracle(pile)
    cascade = BARGAIN_PR(RecordedProxy(pile), oracle, delta=DELTA, target=target, verbose=False, seed=seed)
    # BARGAIN breaks ties by position, and a file's order can give the answers away.
    order = np.random.RandomState([seed, 1]).permutation(len(pile.scores))
    flagged = order[np.asarray(cascade.process(order), dtype=int)]
    return len(oracle.asked) / len(order), misses(pile, flagged.tolist(), target)


def run_ours(pile: DefectPile, target: float, seed: int) -> tuple[float, bool]:
    """The share of cases that judgetrial asks about, and whether it misses the target."""
    answers = dict(enumerate(pile.defects.tolist()))
    search = search_pile(pile.scores, pile.scores >= 0.5, answers, target, target, DELTA, seed)
    asked = [*search.audited, *search.escalated]
    flagged = [*search.flagged, *(case for case in asked if answers[case])]
    return len(asked) / len(answers), misses(pile, flagged, target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scores", type=Path, default=SCORES, help="the folder of score sets")
    parser.add_argument("--seeds", type=int, default=300)
    parser.add_argument("--bargain-seeds", type=int, default=12)
    args = parser.parse_args()

    piles = real_piles(args.scores)
    rows = [(pile, target) for target in (0.9, 0.8) for pile in piles]
    rows += [(with_blind_spot(pile), 0.9) for pile in piles]
    print("| Pile | T | BARGAIN | judgetrial | Ratio | Target missed |\n|---|---|---|---|---|---|")
    for pile, target in rows:
        ours, missed = np.mean([run_ours(pile, target, seed) for seed in range(args.seeds)], axis=0)
        theirs, _ = np.mean([run_bargain(pile, target, seed) for seed in range(args.bargain_seeds)], axis=0)
        cells = f"{theirs:.3f} | {ours:.3f} | {ours / theirs:.2f} | {missed:.3f}"
        print(f"| {pile.name} | {target} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
