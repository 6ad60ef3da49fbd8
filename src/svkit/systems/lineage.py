"""How a system's scores came from speech: each stage on the way, with its settings and the models that it was given."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from xxhash import xxh3_128

from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.digests import digest_of
from svkit.io.writer import Provenance, Writer, archive_in_memory
from svkit.networks.network import Network
from svkit.networks.sources import known_front_end, read_network

NOT_IN_KEY = ("channel", "raw", "network")  # they say how to find the audio and the network, not what is computed


@dataclass(frozen=True, eq=False)
class NetworkFile:
    """A `network`, and the `content` of the ONNX file that a bundle keeps of it."""

    content: bytes = field(repr=False)
    network: Network

    @classmethod
    def read(cls, source: str | Path, front_end: str = "auto", precision: str = "fast") -> Self:
        """The parameters are those of `Network.load`."""
        content = read_network(source)
        if front_end == "auto":
            front_end = known_front_end(source) or front_end
        return cls(content, Network.of(content, str(source), front_end, precision))

    @classmethod
    def behind(cls, vectors: Archive) -> Self:
        """The network that made these `vectors`."""
        source, used = vectors.get(str, "network"), vectors.origin["model"]
        file = cls.read(source, used["front-end"], used["precision"])
        if file.network.digest != used["digest"]:
            raise UserError(f"The network {source} has changed since {vectors.path} was made. Run the recipe again.")
        return file

    @classmethod
    def stored(cls, archive: Archive) -> Self:
        """From its `archive` in a bundle."""
        content, choices = archive.read("onnx").tobytes(), archive.settings
        return cls(content, Network.of(content, f"in {archive.path}", choices["front-end"], choices["precision"]))

    def archive(self) -> Archive:
        made = Provenance("network", "bundle", 1, self._choices, {})
        return archive_in_memory(Path(self.network.name), made, {"onnx": np.frombuffer(self.content, np.uint8)})

    @cached_property
    def digest(self) -> str:
        """Enrolled speakers are found by this, so the formula must not change."""
        hashed = xxh3_128(b"|u1()")
        hashed.update(self.content)
        return digest_of([{"onnx": hashed.hexdigest()}, self._choices, {}])

    @property
    def _choices(self) -> dict[str, str]:
        return {"front-end": self.network.front_end, "precision": self.network.precision}


Kept = Archive | NetworkFile  # an input that is the same whoever is tried


@dataclass(frozen=True, eq=False)
class Lineage:
    """One run of a stage. An input that carries the speech of the trials is a lineage too, and any other is kept."""

    stage: str
    settings: dict[str, Any]  # as its archive recorded them
    inputs: dict[str, list["Lineage | Kept"]]
    plugins: tuple[str, ...] = ()  # the digests of the plugins' code that it ran
    name: str = ""  # in the bundle that it was read from

    @cached_property
    def key(self) -> str:
        """What it computes, whichever clients and trials the experiment had. Enrolled speakers are stored by it."""
        settings = {name: value for name, value in self.settings.items() if name not in NOT_IN_KEY}
        return digest_of([self.stage, settings, self.input_keys, *self.plugins])

    @property
    def input_keys(self) -> dict[str, list[str]]:
        """By argument: the key of each lineage, and the digest of each kept input."""
        return {argument: list(map(_key, listed)) for argument, listed in self.inputs.items()}

    def one(self, argument: str) -> Any:
        """The lineage or the archive that the stage had as this `argument`; None if it had none."""
        return next(iter(self.inputs.get(argument, [])), None)

    def ancestry(self) -> list["Lineage | Kept"]:
        """All its inputs at any depth, each before what reads it, and then itself."""
        inputs = (own for listed in self.inputs.values() for own in listed)
        return [*(up for own in inputs for up in (own.ancestry() if isinstance(own, Lineage) else [own])), self]


def write_lineages(bundle: Writer, outputs: list[Lineage]) -> None:
    """Store in a `bundle` the lineages of its `outputs`, and all that they keep."""
    steps = {}
    for key, own in {_key(own): own for output in outputs for own in output.ancestry()}.items():
        if isinstance(own, Lineage):
            steps[key] = {
                "stage": own.stage,
                "settings": own.settings,
                "inputs": own.input_keys,
                "plugins": own.plugins,
            }
        else:
            bundle.pack(f"archives/{key}", own if isinstance(own, Archive) else own.archive())
    bundle.put("steps", json.dumps(steps))
    bundle.put("outputs", [output.key for output in outputs])


def read_lineages(bundle: Archive) -> list[Lineage]:
    """Those of a `bundle`'s outputs. Its archives are read when they are needed."""
    found: dict[str, Any] = {}
    try:
        for name, step in json.loads(bundle.get(str, "steps")).items():
            for key in {key for keys in step["inputs"].values() for key in keys} - found.keys():
                kept = bundle.member(f"archives/{key}")
                found[key] = NetworkFile.stored(kept) if kept.kind == "network" else kept
            inputs = {argument: [found[key] for key in keys] for argument, keys in step["inputs"].items()}
            found[name] = Lineage(
                str(step["stage"]), dict(step["settings"]), inputs, tuple(step.get("plugins", ())), name
            )
        outputs = [found[name] for name in bundle.read("outputs").tolist()]
        if not outputs or not all(isinstance(output, Lineage) for output in outputs):
            raise ValueError("its outputs are no steps")
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise UserError(f"{bundle.path} is damaged ({error}). Bundle the system again.") from None
    return outputs


def _key(own: Lineage | Kept) -> str:
    return own.key if isinstance(own, Lineage) else own.digest
