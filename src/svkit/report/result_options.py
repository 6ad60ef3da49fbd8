"""The arguments and settings that the commands which judge scores share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from svkit.atomic import replacing
from svkit.engine.arguments import Argument, Location, ReadsFile, WritesFile
from svkit.engine.settings import setting
from svkit.errors import UserError, counted
from svkit.evaluation.bootstrap import RESAMPLES
from svkit.evaluation.costs import DEFAULT_COSTS, PRESETS, Costs, parse_costs
from svkit.io.digests import digest_of
from svkit.lists.datadir import DataDir
from svkit.lists.speakers import read_speakers
from svkit.report.axes import DetAxes, parse_range
from svkit.report.scored_system import OWN_CONDITIONS, ScoredSystem


class ReadsSpeakers(Location):
    """`run` gets a `DataDir` without audio."""

    def load(self, value: Any, given: Mapping[str, Any]) -> DataDir:
        return read_speakers(Path(value))

    def digest(self, loaded: DataDir) -> str:
        return digest_of([loaded.utterances, loaded.spk2gender, loaded.model2utt, loaded.utt2channel])


SCORES = ReadsFile(
    "scores",
    "score files, and then their key. Scores are archives, lines of 'model test score', or another toolkit's files. "
    "The key has lines of 'model test target|nontarget'; archives and files with labels can do without it",
    many=True,
)
KEY = ReadsFile("trials", "the key, as for `svk evaluate`", optional=True)
DATA = ReadsSpeakers(
    "data", "Folders whose utt2spk gives the speakers of scores that lack them.", option=True, many=True
)
COSTS = f"The DCF's costs: {', '.join(PRESETS)}, or C_MISS,C_FA,P_TARGET. A second prior adds NIST's primary cost."
PARTITIONS = ReadsFile(
    "partitions", "A condition file. Its conditions weigh the same in the primary cost.", option=True
)
BY = Argument("by", f"Also give results by {', '.join(OWN_CONDITIONS)}, or a condition file.", option=True, many=True)


@dataclass(frozen=True)
class CostSettings:
    costs: str = setting("", f"{COSTS} By default, those of `evaluate`.")


@dataclass(frozen=True)
class Resampling:
    resamples: int = setting(RESAMPLES, "How often the speakers are resampled.", minimum=100, maximum=100_000)
    seed: int = setting(0, "Seeds the resampling.", minimum=0)


@dataclass(frozen=True)
class AxisSettings:
    x_range: str = setting(
        "", "The DET plot's false-alarm rates in percent, as in 0.1,40. By default, they fit the curves."
    )
    y_range: str = setting("", "The same for its miss rates.")
    x_label: str = setting(DetAxes.x_label, "The text below the DET plot.")
    y_label: str = setting(DetAxes.y_label, "The text at its left.")
    width: float = setting(DetAxes.width, "Its width in millimetres. Its text is 8 pt at any.", minimum=60, maximum=400)

    def axes(self) -> DetAxes:
        ranges = parse_range(self.x_range, "x-range"), parse_range(self.y_range, "y-range")
        return DetAxes(*ranges, self.x_label, self.y_label, self.width)


def chosen_costs(text: str, config: Path | None) -> Costs:
    """The costs that `text` names or, if it is empty, those that the `config` states once, under `evaluate`."""
    if config and not text:
        from svkit.engine.config import read_config

        text = read_config(config).values("evaluate")["costs"]
    return parse_costs(text or DEFAULT_COSTS)


FORMATS = ("png", "pdf", "svg")
IMAGE = WritesFile("image", "a .png, .pdf or .svg file")
NOTE = Argument("note", "A line of text to show with the results, such as what the corpus is.", option=True)


LABEL = Argument(
    "label", "The name to show for a score file. Give one for each, in their order.", option=True, many=True
)
TITLE = Argument("title", "The text above the plot.", option=True)


def labelled(systems: Iterable[ScoredSystem], paths: Sequence[Path], labels: Sequence[str]) -> Iterator[ScoredSystem]:
    """The `systems` of these `paths`, under the user's `labels` if there are any."""
    if labels and not len(paths) == len(labels) == len(set(labels)):
        raise UserError(
            f"Give --label once for each of the {counted(len(paths), 'score file')}, each with another name."
        )
    return (replace(system, name=labels[i]) if labels else system for i, system in enumerate(systems))


def image_format(path: Path) -> str:
    """The format that the ending of `path` asks for."""
    if path.suffix[1:].lower() not in FORMATS:
        raise UserError(f"{path}: the last argument is the image, and must end in .png, .pdf or .svg.")
    return path.suffix[1:].lower()


def save(path: Path, content: bytes) -> None:
    """Write `content` to `path`, whole or not at all."""
    with replacing(path) as temporary:
        temporary.write_bytes(content)
