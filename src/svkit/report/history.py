"""Tables of how the scores were made: the settings, those that differ, and the time of each stage."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from svkit.errors import examples
from svkit.evaluation.results import Row
from svkit.report.table_forms import Column, ReportTable


@dataclass(frozen=True)
class StageRun:
    file: str
    stage: str
    settings: dict[str, Any]
    seconds: float


@dataclass(frozen=True)
class History:
    """Empty for scores that svkit did not make."""

    steps: list[StageRun] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)  # archives that have been deleted or replaced
    origin: dict[str, dict[str, Any]] = field(default_factory=dict)  # what the scores themselves record

    def settings(self, with_origin: bool) -> dict[str, str]:
        """By 'stage: key'. A stage that ran several times may have several values."""
        sections = [(step.stage, step.settings) for step in self.steps]
        found: dict[str, set[str]] = {}
        for section, values in [*sections, *(self.origin.items() if with_origin else ())]:
            for key, value in values.items():
                if key != "digest":
                    found.setdefault(f"{section}: {key}", set()).add(str(value) or "none")
        return {key: " and ".join(sorted(values)) for key, values in found.items()}


Histories = Mapping[tuple[str, str], History]  # by experiment and system


def settings_table(histories: Histories) -> ReportTable:
    """A row for each value of each setting, which says who has it unless all that use the stage agree."""
    users: dict[str, dict[str, list[str]]] = {}
    for name, settings in _settings(histories).items():
        for key, value in settings.items():
            users.setdefault(key, {}).setdefault(value, []).append("/".join(filter(None, name)))
    rows: list[Row] = [
        {"setting": key, "value": value, "systems": ", ".join(names) if len(values) > 1 else "all that use it"}
        for key, values in users.items()
        for value, names in values.items()
    ]
    return ReportTable([Column(key, (key,)) for key in ("setting", "value", "systems")], rows, _lost(histories))


def experiments_table(histories: Histories) -> ReportTable:
    """The settings in which systems of the same name differ between experiments."""
    settings = _settings(histories)
    experiments = list(dict.fromkeys(experiment for experiment, _ in histories))
    users: dict[tuple[str, tuple[str | None, ...]], list[str]] = {}
    for system in dict.fromkeys(system for _, system in histories):
        names = [(experiment, system) for experiment in experiments]
        for key in dict.fromkeys(key for name in names for key in settings.get(name, ())):
            values = tuple(
                settings[name].get(key, None if histories[name].lost else "not used") if name in settings else None
                for name in names
            )
            if len(set(values) - {None}) > 1:
                users.setdefault((key, values), []).append(system)
    rows: list[Row] = [
        {"setting": key, "systems": ", ".join(systems), **{str(i): value for i, value in enumerate(values)}}
        for (key, values), systems in users.items()
    ]
    columns = [Column(experiment, (str(i),)) for i, experiment in enumerate(experiments)]
    return ReportTable(
        [Column("setting", ("setting",)), *columns, Column("systems", ("systems",))], rows, _lost(histories)
    )


def time_tables(histories: Histories) -> tuple[ReportTable, ReportTable]:
    """By stage, and by archive. An archive that several systems share counts once."""
    steps = {step.file: step for history in histories.values() for step in history.steps}.values()
    seconds: dict[str, list[float]] = {}
    for step in steps:
        seconds.setdefault(step.stage, []).append(step.seconds)
    stages: list[Row] = [{"stage": name, "runs": len(times), "seconds": sum(times)} for name, times in seconds.items()]
    archives: list[Row] = [{"archive": step.file, "stage": step.stage, "seconds": step.seconds} for step in steps]
    stage, time = Column("stage", ("stage",)), Column("seconds", ("seconds",), "{:,.2f}")
    note = f"{sum(step.seconds for step in steps):,.1f} s in all, without the time that each process takes to start."
    return (
        ReportTable([stage, Column("runs", ("runs",), "{:,}"), time], stages, [note, *_lost(histories)]),
        ReportTable([Column("archive", ("archive",)), stage, time], archives),
    )


def _settings(histories: Histories) -> dict[tuple[str, str], dict[str, str]]:
    incomplete = any(history.lost for history in histories.values())
    return {name: history.settings(incomplete) for name, history in histories.items()}


def _lost(histories: Histories) -> list[str]:
    lost = sorted({file for history in histories.values() for file in history.lost})
    return [f"Not included, since they have been deleted or replaced: {examples(lost)}."] if lost else []
