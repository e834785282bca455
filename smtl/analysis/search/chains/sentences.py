"""Chains in a few plain sentences."""

from smtl.analysis.comparison import FEWEST_TO_HOLD_OUT
from smtl.analysis.search.chains.finding import Chains
from smtl.analysis.search.chains.linking import Chain
from smtl.analysis.search.chains.stages import clause
from smtl.analysis.search.enumeration.sentences import group_label
from smtl.feedback import counted
from smtl.traces.sets import Key

MOST_COMPANIONS = 3


def headline(found: Chains) -> list[str]:
    if found.table.is_empty():
        return ["No chain was found: no tactic's goal was shown to set off another tactic."]
    other = (
        "with their actions shifted in time" if found.comparison.is_paired else "in the baseline"
    )
    best = found.table.unique("group", keep="first", maintain_order=True)
    return [
        f"{group_label(row['group'], len(found.contrasts))}{row['english'].removesuffix('.')} "
        f"({row['satisfied']:,} of {counted(row['total'], 'trace')}, "
        f"against {row['q']:.1%} {other})."
        for row in best.iter_rows(named=True)
    ]


def notes(found: Chains) -> list[str]:
    said = []
    best: dict[Key, Chain] = {}
    for key, chain in zip(found.table["group"], found.chains, strict=True):
        best.setdefault(key, chain)
    for key, chain in best.items():
        for stage, others in zip(chain.stages[:-1], chain.companions, strict=False):
            if stage.goal and others:
                together = " and ".join(
                    clause(f, found.roles.actions) for f in others[:MOST_COMPANIONS]
                )
                said.append(
                    f"{group_label(key, len(found.contrasts))}At the step where "
                    f"{clause(stage.goal, found.roles.actions)}, "
                    f"it also turns true that {together}."
                )
    if dropped := found.left_out["chance"]:
        said.append(f"Left out: {counted(dropped, 'chain')} that chance could explain.")
    if found.is_by_construction:
        said.append("Clusters differ by construction, so these chains have no p-values.")
    elif found.comparison.design.permutations and found.table["p_value"].null_count():
        said.append(
            "A chain with no p_value is untested: the test needs held-out traces, which takes "
            f"{FEWEST_TO_HOLD_OUT} on each side or `with holdout = SHARE`."
        )
    return list(dict.fromkeys(said))
