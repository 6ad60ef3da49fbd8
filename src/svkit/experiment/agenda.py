"""Which nodes have to run, and why. Only `finish` changes a file."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import h5py

from svkit.engine import matching
from svkit.engine.arguments import Argument, Entry
from svkit.engine.command import Command, place
from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.experiment.graph import Graph, Node
from svkit.experiment.lines import Script
from svkit.experiment.plan import Options, Plan
from svkit.io.archive import Archive
from svkit.io.writer import Provenance


@dataclass
class Agenda:
    plan: Plan
    options: Options
    rehearsed: dict[Path, str] = field(default_factory=dict)  # in a dry run: why the script would make an archive
    digests: dict[Node, str] = field(default_factory=dict)  # of the nodes that need not run
    pending: dict[Node, str] = field(default_factory=dict)  # the others, with the reason
    remarks: list[str] = field(default_factory=list)  # on the user's own archives

    def __post_init__(self) -> None:
        self.script = Script(self.plan)
        self._entries: dict[Any, Entry | None] = {}
        self._given: dict[Node, bool] = {}

    def take(self, graph: Graph, wanted: Iterable[Node]) -> None:
        """Look at the `wanted` nodes of a `graph`, and at all that they need."""
        for node in graph.needed(wanted, self.is_given):
            if node in self.digests or node in self.pending:
                continue
            if reason := self.rehearsed.get(place(node.path)):
                self.pending[node] = reason
            elif self.is_given(node):
                self.digests[node] = self._check_given(node)
            elif node.step < self.options.first:
                self.digests[node] = self._check_skipped(node)
            elif reason := self._reason(node):
                self.pending[node] = reason

    def is_given(self, node: Node) -> bool:
        """Whether the `node`'s archive is the script's or the user's. It is used as it is, and needs nothing."""
        if node not in self._given:
            scored = self._name(node) in (f"scores/{system}.h5" for system in self.options.scored)
            own = place(node.path) in self.rehearsed or self.script.made(node.path)
            self._given[node] = own or (self._is_foreign(node) if node.path.exists() else scored)
        return self._given[node]

    def finish(self, node: Node) -> None:
        """Note that a `node` has run."""
        self._claim(node, Archive.as_written(node.path))
        self.plan.folder.save_entry("made", self._name(node))  # or after `kill -9` it would pass for the user's
        self.script.forget(node.path)

    def command(self, node: Node) -> Command:
        return Command(node.stage, node.settings, node.arguments() | self.plan.audio_arguments(self.options))

    def job(self, node: Node) -> Job:
        options, garbled = self.options, node.path.is_file() and not h5py.is_hdf5(node.path)
        job = Job(node.stage.name, options.threads, options.cluster if node.stage.heavy else None)
        job.force = self._is_forced(node) or (garbled and self._name(node) in self.plan.folder.record("made"))
        twin = node.twin
        job.reuse = twin.path if twin and (twin in self.pending or twin.path.exists()) else options.reuse
        return job

    def entry(self, argument: Argument, value: Any, skip: bool = False) -> Entry | None:
        """How an output describes the `value` of an `argument`. If its stage is to `skip`, the input may be gone."""
        key, given = (type(argument), value, skip), self.plan.audio_arguments(self.options)
        if key not in self._entries:
            self._entries[key] = argument.remains(value, given) if skip else argument.entry(argument.load(value, given))
        return self._entries[key]

    def _is_foreign(self, node: Node) -> bool:
        """An archive that no run has recorded still counts as ours if it is just what this one would make."""
        try:
            archive = Archive.open(node.path)
        except UserError:
            return False
        if self.plan.folder.record("made").get(self._name(node), [""])[0] == archive.recorded:
            return False
        wanted, inputs_remain = self.command(node).wanted(), all(parent.path.exists() for parent in node.parents)
        same = inputs_remain and not node.stage.changes_if_skipped(replace(archive, code=""), wanted)
        if archive.stage == node.stage.name and (same or not archive.code):  # svkit 0.1 kept no records
            self._claim(node, archive)
            return False
        return True

    def _claim(self, node: Node, archive: Archive) -> None:
        """Record the `archive` as ours, with how it was made: it may be deleted before a later --stage."""
        self.plan.folder.record("made")[self._name(node)] = [archive.recorded, vars(Provenance.of(archive))]

    def _check_given(self, node: Node) -> str:
        if not node.path.exists():
            raise UserError(f"{node.path} is missing: no line of the recipe has made it. Run the stage that does.")
        archive = Archive.open(node.path)
        if self.script.made(node.path):
            if not self.rehearsed:
                self.script.check(node.path)
        else:
            changes = node.stage.changes_if_skipped(replace(archive, code=""), self.command(node).wanted())
            unlike = f" A run would differ: {'; '.join(changes)}." if changes else ""
            self.remarks.append(f"your own {node.path} is used as it is.{unlike} To have it made, delete it.")
        return archive.digest

    def _is_forced(self, node: Node) -> bool:
        return self.plan.redo_only in (None, node.stage.name) and self.plan.is_forced(node.path)

    def _reason(self, node: Node) -> str:
        if not node.path.exists():
            return "it does not exist yet"
        if self._is_forced(node):
            return "--force"
        try:
            archive = Archive.open(node.path)
        except UserError:
            return "it cannot be read"
        wanted = self._wanted(node, skip=False)
        if changes := matching.changes(archive, wanted):
            return "; ".join(changes)
        if waiting := [parent for parent in node.parents if parent in self.pending]:
            return f"if {self._name(waiting[0])} changes"
        if matching.inputs_moved(archive, wanted):
            return "its inputs have moved, and only their paths will be noted"
        self.digests[node] = archive.digest
        return ""

    def _check_skipped(self, node: Node) -> str:
        """The digest of a node that --stage skips, whose result must still be what a run would give."""
        made: Archive | Provenance
        if node.path.exists():
            made = Archive.open(node.path)
            digest = made.digest
        elif record := self.plan.folder.record("made").get(self._name(node)):
            digest, made = record[0], Provenance(**record[1])
        else:
            raise UserError(f"{node.path} has not been made, and --stage skips it. Start at --stage {node.step}.")
        if changes := node.stage.changes_if_skipped(made, self._wanted(node, True)):
            raise UserError(
                f"{node.path} is out of date: {'; '.join(changes)}. Start at --stage {node.step}, or undo the change."
            )
        return digest

    def _wanted(self, node: Node, skip: bool) -> Provenance:
        parents = {parent.path: parent for parent in node.parents}
        command = self.command(node)
        return node.stage.provenance(command.settings, command.given, partial(self._describe, parents, skip), skip)

    def _describe(self, parents: dict[Any, Node], skip: bool, argument: Argument, value: Any) -> Entry | None:
        if value not in parents:
            return self.entry(argument, value, skip)
        return {"digest": self.digests[parents[value]], "path": str(value)} if parents[value] in self.digests else {}

    def _name(self, node: Node) -> str:
        return self.plan.folder.name_of(node.path)
