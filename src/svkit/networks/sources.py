"""Where a network's file comes from: a known name, a repository on the Hugging Face hub, or the disk."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple

from svkit.errors import UserError, suggestion
from svkit.networks.cache import prepared
from svkit.networks.fingerprint import CAMPPLUS, same_fingerprint


class HubFile(NamedTuple):
    repository: str
    file: str
    front_end: str | None = None
    revision: str = "main"
    sha256: str | None = None
    fingerprint: tuple[float, ...] = ()  # lets a file with another digest pass, if it computes the same


def _by_sherpa(name: str, front_end: str) -> HubFile:
    """One of sherpa-onnx's exports."""
    revision = "0743f301363dec56491a490f6d6cbc9d67f9a3bf"
    return HubFile("csukuangfj/speaker-embedding-models", f"{name}.onnx", front_end, revision)


DEFAULT = "campplus"
KNOWN = {
    "campplus": _by_sherpa("3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced", "3d-speaker")._replace(
        sha256="aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2", fingerprint=CAMPPLUS
    ),
    "eres2net": _by_sherpa("3dspeaker_speech_eres2net_sv_en_voxceleb_16k", "3d-speaker"),
    "eres2netv2": _by_sherpa("3dspeaker_speech_eres2netv2_sv_zh-cn_16k-common", "3d-speaker"),
    "titanet-small": _by_sherpa("nemo_en_titanet_small", "nemo"),
    "titanet-large": _by_sherpa("nemo_en_titanet_large", "nemo"),
    "resnet34": HubFile(
        "Wespeaker/wespeaker-voxceleb-resnet34-LM",
        "voxceleb_resnet34_LM.onnx",
        "wespeaker",
        "f0c48c298fd835726c27956a5d617bad7115627e",
    ),
    "resnet293": HubFile("Wespeaker/wespeaker-voxceleb-resnet293-LM", "voxceleb_resnet293_LM.onnx", "wespeaker"),
    "ecapa512": HubFile("Wespeaker/wespeaker-ecapa-tdnn512-LM", "voxceleb_ECAPA512_LM.onnx", "wespeaker"),
}


def read_network(source: str | Path) -> bytes:
    """The bytes of an ONNX file. One from the hub is downloaded once, into the hub's own cache.

    Args:
        source: a known name, `OWNER/REPOSITORY:FILE` on the hub, or a path.
    """
    if wanted := _on_hub(source):
        copies = _copies(wanted)
        return _first_right(copies, wanted) or _downloaded(wanted, again=bool(copies))
    path = Path(source).expanduser()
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
    wanted = _on_hub(source)
    return wanted.front_end if wanted else None


def from_anywhere(source: str) -> str:
    """The `source` in a form that finds the network from any folder."""
    return source if _on_hub(source) else str(Path(source).expanduser().absolute())


def _on_hub(source: str | Path) -> HubFile | None:
    if isinstance(source, Path):
        return None
    if source.lower() in KNOWN:
        return KNOWN[source.lower()]
    parts = re.fullmatch(r"(\w[\w.-]*/\w[\w.-]*):(.+)", source)
    if not parts or Path(source).exists():
        return None
    return next((known for known in KNOWN.values() if known[:2] == parts.groups()), HubFile(parts[1], parts[2]))


def _copies(wanted: HubFile) -> list[Path]:
    """Those in the hub's cache, oldest first, so that no later upload changes an experiment. The hub is not asked."""
    from huggingface_hub.constants import HF_HUB_CACHE

    revisions = Path(HF_HUB_CACHE, f"models--{wanted.repository.replace('/', '--')}", "snapshots")
    copies = filter(Path.is_file, (revision / wanted.file for revision in revisions.glob("*")))
    return sorted(copies, key=lambda path: path.lstat().st_mtime_ns)


def _first_right(copies: list[Path], wanted: HubFile) -> bytes | None:
    for copy in copies:
        # Without a pin, the hub's own will do: its cache links to a large file under that file's SHA-256.
        digest = wanted.sha256 or next(iter(re.findall("^[0-9a-f]{64}$", copy.resolve().name)), None)
        if _is_right(content := copy.read_bytes(), wanted._replace(sha256=digest)):
            return content
    return None


def _is_right(content: bytes, wanted: HubFile) -> bool:
    if not wanted.sha256 or hashlib.sha256(content).hexdigest() == wanted.sha256:
        return True
    try:
        facts = prepared(content, wanted.file, wanted.front_end or "auto", "fast")[1]
    except UserError:
        return False
    return not wanted.fingerprint or same_fingerprint(facts["fingerprint"], wanted.fingerprint)


def _downloaded(wanted: HubFile, again: bool) -> bytes:
    from huggingface_hub import constants, errors, hf_hub_download

    repository, file = wanted.repository, wanted.file
    try:
        revision = _revision(wanted)
        content = Path(hf_hub_download(repository, file, revision=revision, force_download=again)).read_bytes()
    except Exception as error:  # the hub's client passes on the errors of whichever library moves the bytes
        if _is_absent(error) or isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError):
            raise UserError(
                f"The hub has no file '{file}' in '{repository}' that is open to you. Check both names. "
                "A private or gated repository needs a token in HF_TOKEN."
            ) from None
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        flags = f"--network {Path(file).name}" + (f" --front-end {wanted.front_end}" if wanted.front_end else "")
        raise UserError(
            f"Cannot download the network: {cause}. Check the connection and the free space, or fetch\n"
            f"  {constants.ENDPOINT}/{repository}/resolve/{wanted.revision}/{file}\n"
            f"in another way, and give `{flags}`. In a config, these are settings of extract-embeddings."
        ) from None
    if not _is_right(content, wanted):
        raise UserError(
            f"The file '{file}' from {constants.ENDPOINT} is not the network that svkit expects: both its digest and "
            f"its vectors differ. Try again, or give --network a copy whose SHA-256 is {wanted.sha256}."
        )
    return content


def _revision(wanted: HubFile) -> str:
    """The pinned revision, or `main` where a mirror has no other.

    Asking first also saves time: without a connection, a download would retry for half a minute.
    """
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    try:
        get_hf_file_metadata(hf_hub_url(wanted.repository, wanted.file, revision=wanted.revision))
    except Exception as error:
        if wanted.revision == "main" or not _is_absent(error):
            raise
        return _revision(wanted._replace(revision="main"))
    return wanted.revision


def _is_absent(error: Exception) -> bool:
    """By the status, since the classes of the client's errors differ between its versions."""
    return getattr(getattr(error, "response", None), "status_code", None) == 404
