"""The filterbanks that each family of networks was trained on. A wrong one raises no error, so none is guessed."""

from collections.abc import Mapping

from svkit.errors import UserError
from svkit.frontend.fbank import Filterbank

FRONT_ENDS = {
    "3d-speaker": Filterbank(window="povey", gain=2**-15),
    "wespeaker": Filterbank(window="hamming"),
}
RATE = 16_000
BANDS = 80


def declared_front_end(metadata: Mapping[str, str], name: str) -> str | None:
    """The family that a file's metadata names, as sherpa-onnx's exports do; None if it names none.

    Args:
        metadata: the keys and values of the ONNX file.
        name: what messages call the file.
    """
    family = metadata.get("framework", "").lower()
    if not family:
        return None
    if family not in FRONT_ENDS:
        raise UserError(
            f"Network {name}: it comes from '{family}', whose front end svkit does not have. "
            f"Use a network from {' or '.join(FRONT_ENDS)}."
        )
    expected = {
        "sample_rate": str(RATE),
        "normalize_samples": str(int(FRONT_ENDS[family].gain != 1)),
        "feature_normalize_type": "global-mean",
    }
    for key, value in expected.items():
        if (metadata.get(key) or value) != value:
            raise UserError(
                f"Network {name}: its metadata has {key} = {metadata[key]}, but the front end of {family} has "
                f"{value}. Use another network."
            )
    return family
