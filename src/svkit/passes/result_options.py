"""The arguments and settings that the commands which judge scores share."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from svkit.engine.arguments import Argument, Location, ReadsFile, WritesFile
from svkit.engine.settings import setting
from svkit.errors import UserError
from svkit.evaluation.costs import PRESETS, Costs, parse_costs
from svkit.io.atomic import replacing
from svkit.io.datadir import DataDir
from svkit.io.speakers import read_speakers
from svkit.io.writer import digest_of


class ReadsSpeakers(Location):
    """`run` gets a `DataDir` without audio."""

    def load(self, value: Any, given: Mapping[str, Any]) -> DataDir:
        return read_speakers(Path(value))

    def digest(self, loaded: DataDir) -> str:
        return digest_of([loaded.utterances, loaded.spk2gender, loaded.model2utt, loaded.utt2channel])


SCORES = ReadsFile("scores", "score archives, lines of 'model test score', or bob, BOSARIS or NIST files", many=True)
KEY = ReadsFile("trials", "the key: lines of 'model test target|nontarget', or a VoxCeleb, bob or BOSARIS file")
DATA = ReadsSpeakers(
    "data", "Folders whose utt2spk gives the speakers of scores that lack them.", option=True, many=True
)
COSTS = f"The DCF's costs: {', '.join(PRESETS)}, or C_MISS,C_FA,P_TARGET."
DEFAULT_COSTS = "sre06"


@dataclass(frozen=True)
class CostSettings:
    costs: str = setting("", f"{COSTS} By default, those of `evaluate`.")


@dataclass(frozen=True)
class Resampling:
    resamples: int = setting(1000, "How often the speakers are resampled.", minimum=100, maximum=100_000)
    seed: int = setting(0, "Seeds the resampling.", minimum=0)


def chosen_costs(text: str, config: Path | None) -> Costs:
    """So that a config states its costs once, under `evaluate`."""
    if config and not text:
        from svkit.engine.config import read_config

        text = read_config(config).values("evaluate")["costs"]
    return parse_costs(text or DEFAULT_COSTS)


FORMATS = ("png", "pdf", "svg")
IMAGE = WritesFile("image", "a .png, .pdf or .svg file")
NOTE = Argument("note", "A line of text to show with the results, such as what the corpus is.", option=True)


def image_format(path: Path) -> str:
    if path.suffix[1:].lower() not in FORMATS:
        raise UserError(f"{path}: the last argument is the image, and must end in .png, .pdf or .svg.")
    return path.suffix[1:].lower()


def save(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)
