"""SIGKILL live runs at seeded random moments, and count at the server what was sent twice.

python benchmarks/kills.py [STUDIES] [SEED]. Each study has two judges in two shards each, and takes 20 kills before
it is left to finish. A round kills up to three calling jobs, then Snakemake alone or its whole process group.
After each round the uncertain calls are resolved with `resend`.
"""

import os
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.kills import Run, audit, kill_round, varied_answer
from support.project import JEV, KEY, LUNA, Project, cases, settings
from support.server import Server

KILLS_PER_STUDY, CASES = 20, 800


def study(root: Path, server: Server) -> Project:
    server.answer, project = varied_answer, Project(root)
    judges = {
        "jev": JEV | {"base_url": server.url, "shards": 2},
        "luna": LUNA | {"base_url": f"{server.url}/v1", "shards": 2},
    }
    project.write(settings(judges=judges), cases(CASES))
    return project


def torment(seed: str, expected: list[dict[str, str]]) -> Counter[str]:
    random, counts, left = Random(seed), Counter(studies=1), KILLS_PER_STUDY
    with tempfile.TemporaryDirectory() as scratch, Server() as server:
        project, server.latency = study(Path(scratch), server), 0.08
        while left and not project.layout().seal.exists():
            targets = ["job"] * min(random.choice([0, 2, 3, 3]), left - 1) + [
                random.choice(["snakemake", "group"])
            ]
            landed, uncertain = kill_round(project, server, random, targets)
            counts.update(
                [f"kills of the {target}" for target in landed], kills=len(landed), uncertain=uncertain
            )
            left -= len(landed)
        server.latency = 0
        with Run(project) as run:
            printed = run.finish()
        assert run.process.returncode == 0, printed
        counts.update(audit(project, server), requests=len(server.calls))
        counts["studies whose scores differ"] += project.table() != expected
    return counts


def main(studies: int = 10, seed: int = 0) -> None:
    os.environ.update(TYPESAFE_API_KEY=KEY, OPENAI_API_KEY=KEY)
    counts, start = Counter[str](), time.monotonic()
    with tempfile.TemporaryDirectory() as scratch, Server() as server:
        calm = study(Path(scratch), server)
        calm.live()
        expected = calm.table()
    with ThreadPoolExecutor(2) as pool:
        for study_counts in pool.map(lambda number: torment(f"{seed} {number}", expected), range(studies)):
            counts.update(study_counts)
            print(f"{time.monotonic() - start:.0f} s: {dict(sorted(counts.items()))}", flush=True)
    faults = ("repeated without a decision", "journaled replies bought again", "studies whose scores differ")
    sys.exit(any(counts[fault] for fault in faults))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
