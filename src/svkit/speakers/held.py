"""What a bundle holds for the two stages whose input is no archive: a network's file, and a fit on labelled trials."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from svkit.errors import UserError
from svkit.io.archive import Archive
from svkit.io.memory import Group
from svkit.io.writer import MemoryWriter, Provenance

if TYPE_CHECKING:
    from svkit.networks.network import Network


def network_archive(content: bytes, network: "Network") -> Archive:
    """The `content` of the ONNX file from which this `network` was loaded."""
    writer = MemoryWriter(Path(network.name), {})
    writer.put("onnx", np.frombuffer(content, np.uint8))
    choices = {"front-end": network.front_end, "precision": network.precision}
    return writer.finish(Provenance("network", "bundle", 1, choices, {}))


def load_network(archive: Archive) -> "Network":
    """The network in an `archive` from `network_archive`."""
    from svkit.networks.network import Network

    choices = archive.settings
    return Network.of(archive.read("onnx").tobytes(), f"in {archive.path}", choices["front-end"], choices["precision"])


def held_network(vectors: Archive) -> Archive:
    """The network that made these `vectors`."""
    from svkit.networks.network import Network
    from svkit.networks.sources import read_network

    source, used = vectors.get(str, "network"), vectors.origin["model"]
    content = read_network(source)
    network = Network.of(content, source, used["front-end"], used["precision"])
    if network.digest != used["digest"]:
        raise UserError(f"The network {source} has changed since {vectors.path} was made. Run the recipe again.")
    return network_archive(content, network)


def with_network(settings: Any, network: "Network") -> Any:
    """The `settings` of extract-embeddings, which then run this `network` and never open the file that they name."""
    from svkit.passes.embedding import Embedder

    embedder = Embedder(network, settings.vad)
    return type("Settings", (type(settings),), {"embedder": lambda self: embedder})(**vars(settings))


def held_fit(calibrated: Archive) -> Archive:
    """The fit in scores from `calibrate`, without the trials, which name the clients."""
    whole = calibrated.loaded().memory
    assert whole is not None
    fit = Group()
    fit.attrs, fit["calibration"] = whole.attrs | {"inputs": "{}"}, whole["calibration"]
    return Archive.in_memory(fit, calibrated.path)
