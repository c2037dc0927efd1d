"""What a `Sweep` shows: in the terminal, in its report.html and in an export."""

import json
from typing import Any

import pandas as pd

from ..report import tables
from ..report.page import BARS, Contents, Figure, render_page
from ..report.sentence import paragraph, render
from ..results import INFO
from .controls import CONTROLS, interpret

CAPTIONS = {
    "eer": "Where the two errors are equal.",
    "frr": "Genuine attempts locked out, at the threshold fixed before testing.",
    "far": "Impostors let in, at the threshold fixed before testing.",
}


def sweep_text(sweep: Any) -> str:
    """What `eegauth sweep` prints."""
    return render("sweep_terminal.txt.j2", results=_results(sweep.table), **_facts(sweep)).rstrip()


def render_sweep_report(sweep: Any) -> str:
    warnings = [
        f"{value}: {warning}"
        for value, rows in sweep.table.groupby(sweep.table["value"].map(str), sort=False)
        for warning in tables.warnings(rows)
    ]
    return render_page(
        "sweep.html.j2",
        sweep_contents(sweep),
        info=first_info(sweep),
        controls=CONTROLS,
        warnings=warnings,
        **_facts(sweep),
    )


def sweep_sentence(sweep: Any) -> str:
    return paragraph("sweep_protocol.txt.j2", first_info(sweep), sweep=sweep)


def findings(table: pd.DataFrame) -> list[str]:
    return interpret(table) if table["setting"].iloc[0] == "control" else []


def first_info(sweep: Any) -> dict[str, Any]:
    """The study.json of its first value."""
    return json.loads((next(iter(sweep.studies.values())) / INFO).read_bytes())


def sweep_contents(sweep: Any) -> Contents:
    from ...plots.estimates import channel_map, per_channel, sweep_plot

    table = sweep.table
    figures = {}
    for rate, caption in CAPTIONS.items():
        if rate == "eer" and sweep.setting == "control":
            caption += " The dashed line is chance."
        title = f"{rate.upper()} against {sweep.setting.replace('_', ' ')}"
        figures[rate] = Figure(
            title, f"{caption} {BARS}", sweep_plot(table, rate, show_legend=True)
        )
    if len(per_channel(table)) > 1:
        caption = f"Of {table['model'].iloc[0]}, seen from above with the nose up."
        scalp = channel_map(table, sweep.info.get("places"))
        figures["scalp"] = Figure("EER by channel", caption, scalp)
    shown: tables.Drafts = {
        "results": ("Error rates at each value, with 95% intervals", _results, table),
        "differences": (
            "Each value minus the first, in percentage points",
            _differences,
            sweep.differences,
        ),
    }
    return Contents(tables.written(shown), figures)


def _facts(sweep: Any) -> dict[str, Any]:
    return {"sweep": sweep, "sentence": sweep_sentence(sweep), "findings": findings(sweep.table)}


def _results(table: pd.DataFrame) -> pd.DataFrame:
    failures = [name for name in ("failure_to_acquire", "failed_to_enrol") if table[name].any()]
    return tables.as_text(
        table,
        ["value", "model", *tables.RATES, *failures],
        value=(table["setting"].iloc[0], str),
        failed_to_enrol=("Failed to enrol", lambda names: str(len(names and names.split(", ")))),
    )


def _differences(rows: pd.DataFrame) -> pd.DataFrame:
    named = rows.assign(first=rows["model"].str.cat(rows["value"], ": "), second=rows["against"])
    return tables.differences(named).rename(columns={"Models": "Model and values"})
