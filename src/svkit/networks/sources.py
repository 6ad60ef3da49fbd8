"""Where a network's file comes from: a known name, a repository on the Hugging Face hub, or the disk."""

import re
from pathlib import Path
from typing import NamedTuple

from svkit.errors import UserError, suggestion


class HubFile(NamedTuple):
    repository: str
    file: str


class Known(NamedTuple):
    location: HubFile
    front_end: str


DEFAULT = "campplus"
KNOWN = {
    "campplus": Known(
        HubFile("csukuangfj/speaker-embedding-models", "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx"),
        "3d-speaker",
    ),
    "resnet34": Known(HubFile("Wespeaker/wespeaker-voxceleb-resnet34-LM", "voxceleb_resnet34_LM.onnx"), "wespeaker"),
    "resnet293": Known(HubFile("Wespeaker/wespeaker-voxceleb-resnet293-LM", "voxceleb_resnet293_LM.onnx"), "wespeaker"),
    "ecapa512": Known(HubFile("Wespeaker/wespeaker-ecapa-tdnn512-LM", "voxceleb_ECAPA512_LM.onnx"), "wespeaker"),
}


def read_network(source: str | Path) -> bytes:
    """The bytes of an ONNX file. One from the hub is downloaded once, into the hub's own cache.

    Args:
        source: a known name, `OWNER/REPOSITORY:FILE` on the hub, or a path.
    """
    location = _on_hub(source)
    path = _download(location, known_front_end(source)) if location else Path(source).expanduser()
    try:
        return path.read_bytes()
    except OSError as error:
        hint = "" if path.suffix or len(path.parts) > 1 else f" {suggestion(str(source), KNOWN)}"
        raise UserError(
            f"Network {source}: {error.strerror}. Give an ONNX file, a known name, or OWNER/REPOSITORY:FILE for a "
            f"file on the Hugging Face hub.{hint}"
        ) from None


def known_front_end(source: str | Path) -> str | None:
    """The front end of a known network, if `source` gives its name or its place on the hub."""
    location = _on_hub(source)
    return next((known.front_end for known in KNOWN.values() if known.location == location), None)


def from_anywhere(source: str) -> str:
    """The `source` in a form that finds the network from any folder."""
    return source if _on_hub(source) else str(Path(source).expanduser().absolute())


def _on_hub(source: str | Path) -> HubFile | None:
    if isinstance(source, Path):
        return None
    if source.lower() in KNOWN:
        return KNOWN[source.lower()].location
    parts = re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*):(.+)", source)
    return HubFile(*parts.groups()) if parts and not Path(source).exists() else None


def _download(location: HubFile, front_end: str | None) -> Path:
    """A cached file is used without asking the hub, so that a new upload cannot change an experiment half way."""
    from huggingface_hub import constants, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(*location), str):
        return Path(cached)
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        get_hf_file_metadata(hf_hub_url(*location))  # without a connection, the download would retry for half a minute
        return Path(hf_hub_download(*location))
    except (errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError, errors.HFValidationError):
        raise UserError(
            f"The hub has no file '{location.file}' in '{location.repository}' that is open to you. Check both names. "
            "A private or gated repository needs `hf auth login`."
        ) from None
    except Exception as error:  # the hub's client passes on the errors of whichever library moves the bytes
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        flags = f"--network {Path(location.file).name}" + (f" --front-end {front_end}" if front_end else "")
        raise UserError(
            f"Cannot download the network: {cause}. Check the connection and the free space, or fetch\n"
            f"  {constants.ENDPOINT}/{location.repository}/resolve/main/{location.file}\n"
            f"in another way, and give `{flags}`. In a config, these are settings of extract-embeddings."
        ) from None
