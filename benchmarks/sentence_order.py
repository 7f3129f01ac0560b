"""The sentence-order study and its control on a local model: python benchmarks/sentence_order.py

It takes korean-order-fresh and korean-repeat-fresh as they are shipped, keeps the English half, puts
flan-t5-base in the place of the paid judges, and runs both through snakemake in a temporary folder.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

CHECKOUT = Path(__file__).resolve().parents[1]
ORDER, CONTROL = "korean-order-fresh", "korean-repeat-fresh"
JUDGE = {
    "provider": "local",
    "model": "google/flan-t5-base",
    "revision": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
}


def write_studies(root, pairs):
    order, control = (
        yaml.safe_load((CHECKOUT / "resources/studies" / name / "study.yaml").read_bytes())
        for name in (ORDER, CONTROL)
    )
    cases = order["tasks"]["pawsx"]["cases"]
    del cases["languages"], cases["join"], order["conditions"]["ko_ko"], control["judges"]
    cases |= {"file": str(pairs), "quoting": False}
    order["judges"] = {"flan": JUDGE}
    for name, study in ((ORDER, order), (CONTROL, control)):
        (folder := root / "resources/studies" / name).mkdir(parents=True)
        (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))


def run(root, name):
    article = f"results/{name}/article.json"
    command = [sys.executable, "-m", "snakemake", "-s", CHECKOUT / "Snakefile", "-d", root]
    subprocess.run([*command, article, f"logs/{name}/closed", "--config", f"live={name}"], check=True)
    return json.loads((root / article).read_bytes())


def row(name, found):
    flips = found["flips"]
    low, high = flips["interval"]
    return f"| {name} | {flips['count']} of {flips['of']} | {low:.1%} to {high:.1%} | {found['total_variation']:.4f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    default = CHECKOUT.parent / "shared/data/pawsx/en_test_2k.tsv"
    parser.add_argument("--pairs", type=Path, default=default, help="the English PAWS-X test rows, as TSV")
    pairs = parser.parse_args().pairs.resolve()
    with tempfile.TemporaryDirectory() as folder:
        write_studies(root := Path(folder), pairs)
        [swapped], [repeated] = run(root, ORDER)["flips"], run(root, CONTROL)["comparisons"]
    print("| Second request | Flips | 95% Wilson interval | Total variation |\n|---|---|---|---|")
    print(row("Sentences swapped", swapped), row("Unchanged (control)", repeated), sep="\n")
    print(f"Right: {swapped['correct_before']} in the original order, {swapped['correct_after']} swapped")
    print(f"Directions: {swapped['directions']}")


if __name__ == "__main__":
    main()
