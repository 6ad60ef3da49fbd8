"""A system's steps, run in memory on new recordings by the very stages that made the experiment's scores.

The work has three phases, each for a whole batch: `describe` each recording, `enroll` speakers from described
recordings, and `score` speakers against described recordings.
"""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from svkit.audio.samples import Samples
from svkit.engine.arguments import ENROLL, TEST
from svkit.engine.catalogue import load_stage, shipped_stages
from svkit.engine.job import Job
from svkit.engine.settings import from_values, stored_values
from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.writer import digest_of
from svkit.lists.datadir import DataDir, Utterance
from svkit.speakers.held import load_network, with_network
from svkit.speakers.replay import replay
from svkit.speakers.steps import EMBED, ROW_KINDS, Plan, Sides, reads_audio
from svkit.speakers.tables import RAGGED, Table, join, numbered

if TYPE_CHECKING:
    from svkit.networks.network import Network

Results = dict[str, Table]  # by the key of their step
NOT_IN_KEY = ("channel", "raw", "network")  # they say how to find the audio and the network, not what is computed
NETWORK_RATE = 16_000


@dataclass(frozen=True, eq=False)
class Models:
    """Enrolled speakers, sorted by name, as scoring reads them."""

    names: list[str]
    results: Results

    def only(self, names: list[str]) -> "Models":
        """Those with these `names`."""
        if len(names) in (0, len(self.names)):
            return Models(names, self.results)
        return Models(names, {key: table.of_speakers(names) for key, table in self.results.items()})


class Graph:
    """Threads may share it.

    Args:
        plan: The steps, and the archives that they read.
        outputs: The steps whose scores go into the calibration.
        systems: A name for each of those.
    """

    def __init__(self, plan: Plan, outputs: list[str], systems: list[str]) -> None:
        self.steps, self.kept, self.outputs, self.systems = plan.steps, plan.kept, outputs, systems
        self.networks: dict[str, Network] = {}
        self._stages = {name: load_stage(step.stage) for name, step in self.steps.items()}
        self._loaded: dict[str, Archive] = {}
        self._loading = threading.Lock()

        # A key says what a step computes, whichever clients and trials the experiment had.
        self.keys = {name: name for name in self.kept}
        self._by_recording: list[str] = []  # the steps that treat each recording alone
        for name, step in self.steps.items():
            settings = {key: value for key, value in step.settings.items() if key not in NOT_IN_KEY}
            inputs = {argument: [self.keys[own] for own in names] for argument, names in step.inputs.items()}
            self.keys[name] = digest_of([step.stage, settings, inputs])
            if self._keeps_rows(name) and all(own in self._by_recording for own in self._read_by([name])):
                self._by_recording.append(name)

        self._by_speaker = [
            n for n, step in self.steps.items() if step.sides == [ENROLL] and n not in self._by_recording
        ]
        self._by_trial = [n for n, step in self.steps.items() if TEST in step.sides and n not in self._by_recording]
        scored = self._read_by(self._by_trial)
        self.model_steps = [name for name in scored if self.steps[name].sides == [ENROLL]]
        enrolled = dict.fromkeys([*self._read_by(self._by_speaker), *self.model_steps])
        self.recording_steps = {
            ENROLL: [name for name in enrolled if name in self._by_recording],
            TEST: [name for name in scored if name in self._by_recording and self.steps[name].sides == [TEST]],
        }

    @classmethod
    def of(cls, parts: Sequence[Archive]) -> Self:
        """The graph behind these score archives, whose `parts` must all be in place."""
        plan = Plan()
        outputs = [plan.add(part, (ENROLL, TEST)) for part in parts]
        return cls(plan, outputs, [part.path.stem for part in parts])

    @property
    def front_ends(self) -> list[dict[str, Any]]:
        """The settings of the steps that read audio."""
        return [self._values(name) for name, stage in self._stages.items() if reads_audio(stage)]

    @property
    def rate(self) -> int:
        """The highest sample rate that a step uses."""
        return max(int(settings.get("sample-rate", NETWORK_RATE)) for settings in self.front_ends)

    @property
    def joins_speakers(self) -> bool:
        """Whether speakers can be enrolled and scored together. The layout of a user's own models is unknown."""
        kinds = {name: self._kind(name) for name in self.model_steps}
        return all(
            kind in (*ROW_KINDS, "scores") or (kind in RAGGED and self.steps[name].stage in shipped_stages())
            for name, kind in kinds.items()
        )

    def kept_archive(self, name: str) -> Archive:
        """One of the `kept` archives, read into memory when it is first needed."""
        with self._loading:
            if name not in self._loaded:
                self._loaded[name] = self.kept[name].loaded()
            return self._loaded[name]

    def kept_behind(self, name: str) -> list[str]:
        """The kept archives on which the step of this `name` rests."""
        inputs = [own for names in self.steps[name].inputs.values() for own in names]
        return [kept for own in inputs for kept in ([own] if own in self.kept else self.kept_behind(own))]

    def stored_result(self, name: str, archive: Archive) -> Table:
        """An `archive` that the step of this `name` made earlier, perhaps in another version of svkit."""
        return Table.of(replace(archive.loaded(), settings=self._values(name)))

    def describe(self, job: Job, signals: Sequence[Samples], sides: Sides) -> list[Results]:
        """For each of the mono `signals`, its features or vectors, as these `sides` of a trial need them."""
        ids = numbered(len(signals)).tolist()
        data = DataDir(
            [Utterance(id_, f"?{id_}", id_, id_, samples=own) for id_, own in zip(ids, signals, strict=True)]
        )
        wanted = [name for name in self._by_recording if self.steps[name].sides[0] in sides]
        made: dict[str, Archive] = {}  # by key, so that the two sides share equal steps
        for name in wanted:
            if self.keys[name] not in made:
                inputs = {own: made[self.keys[own]] for own in self._read_by([name])}
                partners = {self.keys[own]: own for own in wanted if own == name or self._share_audio(own, name)}
                made |= zip(partners, self._run(job, list(partners.values()), inputs, data), strict=True)
        tables = {self.keys[n]: Table.of(made[self.keys[n]]) for side in sides for n in self.recording_steps[side]}
        return [{key: table.take(np.array([row])) for key, table in tables.items()} for row in range(len(signals))]

    def enroll(self, job: Job, speakers: Mapping[str, Sequence[Results]]) -> list[Models]:
        """Models for the `speakers`, from the described recordings of each. They come in one block where they can."""
        names = sorted(speakers)
        blocks = [names] if self.joins_speakers else [[name] for name in names]
        return [self._enroll(job, {name: speakers[name] for name in block}) for block in blocks]

    def score(self, job: Job, blocks: Sequence[Models], tests: Sequence[Results]) -> np.ndarray:
        """Models × `tests` × systems, for the models of all `blocks` in order. Without speech, a score is -inf."""
        made = self._joined(TEST, tests, np.strings.add("?", numbered(len(tests))))
        scores = []
        for block in blocks:
            made |= {name: block.results[self.keys[name]].archive for name in self.model_steps}
            for name in self._by_trial:
                if name not in made or ENROLL in self.steps[name].sides:
                    (made[name],) = self._run(job, [name], made)
            scores.append(np.stack([_matrix(made[name], len(block.names), len(tests)) for name in self.outputs], -1))
        return np.concatenate(scores)

    def _enroll(self, job: Job, speakers: Mapping[str, Sequence[Results]]) -> Models:
        owners = np.repeat(list(speakers), [len(own) for own in speakers.values()])
        made = self._joined(ENROLL, [recording for own in speakers.values() for recording in own], owners)
        for name in self._by_speaker:
            (made[name],) = self._run(job, [name], made)
        return Models(list(speakers), {self.keys[name]: Table.of(made[name]) for name in self.model_steps})

    def _joined(self, side: str, recordings: Sequence[Results], speakers: np.ndarray) -> dict[str, Archive]:
        return {
            name: join([own[self.keys[name]] for own in recordings]).spoken_by(speakers).archive
            for name in self.recording_steps[side]
        }

    def _run(
        self, job: Job, names: list[str], made: Mapping[str, Archive], data: DataDir | None = None
    ) -> list[Archive]:
        """The results of some steps of one stage."""
        stage, steps = self._stages[names[0]], [self.steps[name] for name in names]
        inputs = [
            {
                argument: [made[own] if own in self.steps else self.kept_archive(own) for own in listed]
                for argument, listed in step.inputs.items()
                if (step.stage, argument) != (EMBED, "network")
            }
            for step in steps
        ]
        return replay(job, stage, steps, list(map(self._settings, names)), inputs, data)

    def _share_audio(self, first: str, second: str) -> bool:
        """Front ends that run together look for the speech only once."""
        stage, has_inputs = self._stages[first], self.steps[first].inputs or self.steps[second].inputs
        return stage is self._stages[second] and bool(stage.together) and not has_inputs

    def _settings(self, name: str) -> Any:
        step, settings = self.steps[name], from_values(self._stages[name].settings, self._values(name))
        return with_network(settings, self._network(step.inputs["network"][0])) if step.stage == EMBED else settings

    def _network(self, name: str) -> "Network":
        with self._loading:
            if name not in self.networks:
                self.networks[name] = load_network(self._loaded.get(name, self.kept[name]))
            return self.networks[name]

    def _values(self, name: str) -> dict[str, Any]:
        return stored_values(self._stages[name].settings, self.steps[name].settings)

    def _kind(self, name: str) -> str:
        output = self._stages[name].output
        assert output
        return output.kind

    def _keeps_rows(self, name: str) -> bool:
        step = self.steps[name]
        return self._kind(name) in ROW_KINDS and not step.pools and step.settings.get("per") != "model"

    def _read_by(self, names: Sequence[str]) -> list[str]:
        """The steps that are inputs of these steps."""
        read = (own for name in names for listed in self.steps[name].inputs.values() for own in listed)
        return [own for own in dict.fromkeys(read) if own in self.steps]


def _matrix(scores: Archive, models: int, tests: int) -> np.ndarray:
    values = scores.read("scores")
    if len(values) != models * tests:
        raise UserError(f"`svk {scores.stage}` must score every model against every test when its trials are 'all'.")
    return values.reshape(models, tests)
