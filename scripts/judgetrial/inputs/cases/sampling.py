"""Which cases are taken: exclusions with their reasons, then a seeded draw."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from judgetrial.common.errors import UserError, refuse
from judgetrial.common.hashing import sha256
from judgetrial.inputs.cases.columns import Cells
from judgetrial.inputs.values import as_text, fold
from judgetrial.settings.cases import Exclusion, Sample

Strata = dict[str, tuple[int, int]]


def shuffled(keys: Iterable[str], seed: int | str) -> list[str]:
    """Shuffle keys into an order that depends on the seed alone: not on row order or a library's version."""
    return sorted(keys, key=lambda key: sha256(f"{seed}\n{key}".encode()))


def labelled_differently(cells: Cells, ids: Mapping[str, int], golds: list[list[str]]) -> list[str]:
    """Find the cases whose languages disagree about a label. `golds` has each question's columns."""
    return [
        case
        for case, i in ids.items()
        if any(len({fold(cells.text(i, column)) for column in columns}) > 1 for columns in golds)
    ]


def excluded_by(cells: Cells, ids: Mapping[str, int], rule: Exclusion, languages: list[str]) -> list[str]:
    """Find the cases that an exclusion rule leaves out."""
    columns = [c for name in rule.columns for c in cells.in_all_languages(name, languages, "exclude")]
    listed, values = set(rule.ids), {fold(value) for value in rule.values}

    def caught(cell: object) -> bool:
        text = str(cell) if isinstance(cell, dict | list) else as_text(cell)
        return (
            (rule.empty and not text)
            or fold(text) in values
            or bool(rule.pattern and rule.pattern.search(text))
        )

    searched = [cells.table.cells[column] for column in columns]
    return [case for case, i in ids.items() if case in listed or any(caught(each[i]) for each in searched)]


def draw(cells: Cells, ids: Mapping[str, int], sample: Sample, seed: int) -> tuple[set[str], str, Strata]:
    """Draw a sample. Returns its ids, the method in words, and each stratum's eligible and drawn counts."""
    if sample.n is None:
        lacking = [f"{case!r} is not among the eligible cases" for case in sample.ids if case not in ids]
        refuse(f"{cells.table.name}: `sample.ids` names cases that cannot be taken:", lacking)
        return set(sample.ids), "fixed list of ids", {}
    seed = seed if sample.seed is None else sample.seed
    order, words = shuffled(ids, seed), [f"{sample.n} drawn with seed {seed}"]
    if column := cells.optional(sample.one_per, "sample.one_per"):
        # Groups are drawn with equal chances, whatever their size.
        chosen = {cells.text(ids[case], column) or case: case for case in order}
        order = [chosen[group] for group in shuffled(chosen, f"{seed} groups")]
        words.append(f"one per {sample.one_per}")
    column = cells.optional(sample.balance or sample.stratify, "sample")
    strata = defaultdict(list)
    for case in order:
        strata[fold(cells.text(ids[case], column))].append(case)
    if column:
        words.append(
            f"balanced by {sample.balance}" if sample.balance else f"proportional by {sample.stratify}"
        )
    shares = apportion(
        sample.n, {name: 1 if sample.balance else len(cases) for name, cases in strata.items()}
    )
    for name, share in (shares or {"": sample.n}).items():
        if share > len(strata[name]):
            where = f" with {column} {name!r}" if column else ""
            raise UserError(
                f"{cells.table.name}: `sample` needs {share} cases{where}, but {len(strata[name])} are eligible. "
                "Lower `n`."
            )
    taken = {case for name, share in shares.items() for case in strata[name][:share]}
    return taken, ", ".join(words), {name: (len(strata[name]), n) for name, n in shares.items() if column}


def apportion(n: int, weights: Mapping[str, int]) -> dict[str, int]:
    """Share `n` out in proportion to weights, by largest remainders. Ties go to the name that sorts first."""
    total = sum(weights.values())
    shares = Counter({name: n * weights[name] // total for name in sorted(weights)})
    shares.update(sorted(shares, key=lambda name: -(n * weights[name] % total))[: n - shares.total()])
    return dict(shares)
