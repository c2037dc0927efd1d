"""What a sweep shows: in the terminal, in its report.html and in an export."""

import json
from typing import TYPE_CHECKING, Any

import pandas as pd

from ...evaluation.intervals import aligned, count, percent, wrapped
from ..report import tables as tables
from ..report.contents import Contents, Figure, Table
from ..report.page import render_page
from ..report.sentence import describe
from ..results import INFO
from .controls import CONTROLS, interpret

if TYPE_CHECKING:
    from .folder import Sweep


def first_info(sweep: "Sweep") -> dict[str, Any]:
    """The study.json of its first value."""
    return json.loads((next(iter(sweep.studies.values())) / INFO).read_bytes())


def sweep_sentence(sweep: "Sweep") -> str:
    values = list(sweep.studies)
    lead = f"A sweep of {sweep.setting} over {count(len(values), 'value')}."
    first = f"At {values[0]}: {describe(first_info(sweep))}"
    return " ".join([lead, *sweep.info.get("notes", ()), first])


def findings(table: pd.DataFrame) -> list[str]:
    return interpret(table) if table["setting"].iloc[0] == "control" else []


def results_table(table: pd.DataFrame) -> pd.DataFrame:
    text = tables.headline(table)[["Model", "EER", "FAR", "FRR"]]
    text.insert(0, table["setting"].iloc[0], table["value"].astype(str))
    if table["failure_to_acquire"].any():
        text["Unusable attempts"] = table["failure_to_acquire"].map(percent)
    if table["failed_to_enrol"].any():
        text["Failed to enrol"] = table["failed_to_enrol"].map(_how_many)
    return text


def _how_many(names: str) -> str:
    return str(len(names.split(", ")) if names else 0)


def sweep_text(sweep: "Sweep") -> str:
    """What `eegauth sweep` prints."""
    lead = [sweep_sentence(sweep)]
    if sweep.table["simulated"].any():
        lead.append(tables.SIMULATED)
    parts = wrapped(lead), aligned(results_table(sweep.table)), wrapped(findings(sweep.table))
    return "\n\n".join(parts).rstrip()


def sweep_contents(sweep: "Sweep") -> Contents:
    from ...plots import estimates as plots

    table = sweep.table
    differences = sweep.differences
    dashed = " The dashed line is chance." if sweep.setting == "control" else ""
    figures = {
        measure: Figure(
            f"{measure.upper()} against {sweep.setting}", caption, plots.sweep_plot(table, measure)
        )
        for measure, caption in {
            "eer": f"Bars are 95% intervals from a bootstrap over people.{dashed}",
            "frr": "Genuine attempts locked out, at the threshold fixed before testing.",
            "far": "Impostors let in, at that threshold.",
        }.items()
    }
    if len(plots.per_channel(table)) > 1:
        scalp = plots.channel_map(table, sweep.info.get("places"))
        caption = f"Of {table['model'].iloc[0]}, seen from above with the nose up."
        figures["scalp"] = Figure("EER by channel", caption, scalp)
    shown = {
        "results": Table(
            "Error rates at each value, with 95% intervals", results_table(table), table
        )
    }
    if len(differences):
        named = differences.assign(
            first=differences["model"] + ": " + differences["value"],
            second=differences["against"].astype(str),
        )
        text = tables.differences(named).rename(columns={"Models": "Model and values"})
        shown["differences"] = Table(
            "Each value minus the first, in percentage points", text, differences
        )
    return Contents(shown, figures)


def render_sweep_report(sweep: "Sweep") -> str:
    notes = [
        f"{value}: {warning}"
        for value, rows in sweep.table.groupby(sweep.table["value"].astype(str), sort=False)
        for warning in tables.warnings(rows)
        if sweep.setting != "control"  # whose changes are meant to do harm
    ]
    meanings = {name: CONTROLS[name] for name in sweep.studies if sweep.setting == "control"}
    return render_page(
        "sweep.html.j2",
        sweep_contents(sweep),
        info=first_info(sweep),
        setting=sweep.setting,
        sentence=sweep_sentence(sweep),
        findings=findings(sweep.table),
        meanings=meanings,
        notes=notes,
    )
