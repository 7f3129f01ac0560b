"""Strong calls on an unlabelled pile: judgetrial beside the real BARGAIN_A, with its defaults.

pip install --no-deps --target .venv/bargain bargain==0.1.3 tqdm
PYTHONPATH=.venv/bargain python benchmarks/bargain_waste.py

Both read recorded answers; no model is called.
"""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np
from BARGAIN import BARGAIN_A, Oracle, Proxy
from score_sets import SCORES, Pile, hindsight_limit, main_rows, mmlu, onto, run

DELTA = 0.1
WEAKEST_FIRST = ["llama3.1-8b", "gpt-4o-mini", "llama3.1-70b", "llama3.1-405b", "gpt-4o"]


class RecordedProxy(Proxy):
    """Always answers 0, which the oracle contradicts where the pile is wrong."""

    def __init__(self, pile: Pile) -> None:
        super().__init__(verbose=False, max_workers=1)
        self.pile = pile

    def proxy_func(self, case: int) -> tuple[int, float]:
        return 0, self.pile.confidence[case]


class RecordedOracle(Oracle):
    def __init__(self, pile: Pile) -> None:
        super().__init__(verbose=False, max_workers=1)
        self.pile = pile

    def oracle_func(self, case: int, proxy_output: object) -> tuple[bool, int]:
        return not self.pile.wrong[case], int(self.pile.wrong[case])


def bargain_calls(pile: Pile, target: float, seed: int) -> int:
    oracle = RecordedOracle(pile)
    cascade = BARGAIN_A(RecordedProxy(pile), oracle, target=target, delta=DELTA, verbose=False, seed=seed)
    # BARGAIN breaks ties by position, and a file's order can give the answers away.
    _, asked = cascade.process(np.random.RandomState([seed, 1]).permutation(len(pile.wrong)), True)
    return sum(asked)


def compare(title: str, rows: list[tuple[Pile, float]], seeds: int, bargain_seeds: int) -> None:
    print(f"\n| {title} | T | Limit | BARGAIN | judgetrial | Most rounds |\n|---|---|---|---|---|---|")
    shares = []
    for pile, target in rows:
        ours = np.array([run(pile, target, DELTA, seed) for seed in range(seeds)])
        theirs = np.mean([bargain_calls(pile, target, seed) for seed in range(bargain_seeds)])
        shares.append(
            [hindsight_limit(pile, target), *np.divide([theirs, ours[:, 0].mean()], len(pile.wrong))]
        )
        cells = " | ".join(f"{share:.3f}" for share in shares[-1])
        print(f"| {pile.name} | {target} | {cells} | {ours[:, 2].max()} |", flush=True)
    limit, theirs, ours = np.mean(shares, axis=0)
    print(f"| Mean waste above the limit | | | {theirs - limit:.3f} | {ours - limit:.3f} | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--scores", type=Path, default=SCORES, help="the folder of score sets")
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--bargain-seeds", type=int, default=24)
    args = parser.parse_args()

    rows = main_rows(args.scores)
    pairs = [mmlu(args.scores, *pair) for pair in combinations(WEAKEST_FIRST, 2)]
    used = {pile.name for pile, _ in rows}
    held_out = [(pile, target) for pile in pairs if pile.name not in used for target in (0.9, 0.95)]
    loose = [(onto(args.scores), target) for target in (0.9, 0.95, 0.98)]
    loose += [(pile, 0.7) for pile in pairs if pile.name in used]
    for title, table in [("Main rows", rows), ("Held-out pairs", held_out), ("Loose targets", loose)]:
        compare(title, table, args.seeds, args.bargain_seeds)


if __name__ == "__main__":
    main()
