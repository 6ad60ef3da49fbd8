"""Which nodes have to run, and why. Nothing here changes a file."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from svkit.engine import matching
from svkit.engine.arguments import Argument, Entry
from svkit.errors import UserError
from svkit.experiment.graph import Graph, Node
from svkit.experiment.plan import Options, Plan
from svkit.io.archive import Archive
from svkit.io.writer import Provenance


@dataclass
class Survey:
    plan: Plan
    options: Options
    digests: dict[Node, str] = field(default_factory=dict)  # of the nodes that need not run
    pending: dict[Node, str] = field(default_factory=dict)  # the others, with the reason
    _entries: dict[Any, Entry | None] = field(default_factory=dict)

    def take(self, graph: Graph, wanted: Iterable[Node]) -> None:
        """Look at the `wanted` nodes of a `graph`, and at all that they need."""
        for node in graph.needed(wanted, self.is_imported):
            if node in self.digests or node in self.pending:
                continue
            if node.step < self.options.first:
                self.digests[node] = self._check_skipped(node)
            elif reason := self._reason(node):
                self.pending[node] = reason

    def finish(self, node: Node) -> None:
        """Note that a `node` has run, with how it was made: its archive may be deleted before a later --stage."""
        archive = Archive.open(node.path)
        self.digests[node] = archive.digest
        made = {name: getattr(archive, name) for name in Provenance.__annotations__}
        self.plan.folder.record("made")[self._name(node)] = [archive.digest, made]

    def is_forced(self, node: Node) -> bool:
        chosen = self.plan.redo_only in (None, node.stage.name) and node.path.exists()
        return chosen and node.path.stat().st_mtime_ns < self.plan.redo_before

    def given(self, node: Node) -> dict[str, Any]:
        return node.arguments() | self.plan.audio_arguments(self.options)

    def entry(self, argument: Argument, value: Any, skip: bool = False) -> Entry | None:
        """How an output describes the `value` of an `argument`. If its stage is to `skip`, the input may be gone."""
        key, given = (type(argument), value, skip), self.plan.audio_arguments(self.options)
        if key not in self._entries:
            self._entries[key] = argument.remains(value, given) if skip else argument.entry(argument.load(value, given))
        return self._entries[key]

    def _reason(self, node: Node) -> str:
        if not node.path.exists():
            return "it does not exist yet"
        if self.is_forced(node):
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
        if not self.is_imported(node) and (changes := node.stage.changes_if_skipped(made, self._wanted(node, True))):
            raise UserError(
                f"{node.path} is out of date: {'; '.join(changes)}. Start at --stage {node.step}, or undo the change."
            )
        return digest

    def is_imported(self, node: Node) -> bool:
        """An import can stand in for a skipped node, which then needs nothing."""
        skipped = node.step < self.options.first and node.path.exists()
        return skipped and Archive.open(node.path).stage != node.stage.name

    def _wanted(self, node: Node, skip: bool) -> Provenance:
        parents = {parent.path: parent for parent in node.parents}
        return node.stage.provenance(
            node.stage_settings(), self.given(node), partial(self._describe, parents, skip), skip
        )

    def _describe(self, parents: dict[Any, Node], skip: bool, argument: Argument, value: Any) -> Entry | None:
        if value not in parents:
            return self.entry(argument, value, skip)
        return {"digest": self.digests[parents[value]], "path": str(value)} if parents[value] in self.digests else {}

    def _name(self, node: Node) -> str:
        return str(node.path.relative_to(self.plan.folder.path))
