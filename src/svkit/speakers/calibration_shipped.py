"""The back end that comes with the default network, in place of a calibration of its cosines."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from svkit.backend.calibration.placing import Placed
from svkit.backend.calibration.voices import VoiceBackEnd
from svkit.io.archive import Archive
from svkit.io.writer import Writer
from svkit.speakers.calibration import BundleCalibration, Speech

if TYPE_CHECKING:
    from svkit.networks.network import Network

SHIPPED = Path(__file__).with_name("calibration_campplus.h5")
GROUP = "voices"
REPLACED = "of read English across sessions, as recorded and with simulated rooms and noise"  # in bundles of 0.2.0


@dataclass(frozen=True)
class ShippedCalibration:
    """`recipes/network-calibration/` fits it."""

    back_end: VoiceBackEnd
    fingerprint: np.ndarray  # of the network
    people: int
    populations: int

    @classmethod
    def read(cls, archive: Archive | None = None) -> Self:
        """The one that a bundle's `archive` holds; by default, the one that svkit ships."""
        return (archive or Archive.open(SHIPPED, "calibration")).get(cls, GROUP)

    def write(self, bundle: Writer) -> None:
        bundle.put(GROUP, self)

    def fits(self, network: "Network") -> bool:
        return network.matches(self.fingerprint.tolist())

    @property
    def bounds(self) -> tuple[float, float]:
        """The ratios that its speakers can vouch for. Beyond them, ratios grow only logarithmically."""
        return self.back_end.caution.low, self.back_end.caution.high

    def place(self, vectors: np.ndarray, speech: Speech) -> Placed:
        """The network's `vectors`, a row for each enrolment or test of the `speech`, among the anchors."""
        return self.back_end.anchors.place(vectors, speech.seconds, speech.recordings, speech.bands())

    def describe(self) -> list[str]:
        """What it rests on."""
        return [
            f"calibration: shipped with svkit, from {self.people:,} speakers of {self.populations} populations, in "
            "wideband, telephone and distorted speech. It also learns from the enrolled speakers",
            "ratios: supported from {:.1f} to {:.1f}, and damped beyond".format(*self.bounds),
        ]


def read_calibration(bundle: Archive) -> BundleCalibration | ShippedCalibration:
    """That of a `bundle`. One that knew only read English let many impostors in, and gives way to the present one."""
    if bundle.find(f"{GROUP}/people") is not None:
        return ShippedCalibration.read(bundle)
    stored = BundleCalibration.read(bundle)
    return ShippedCalibration.read() if stored.basis and stored.basis.source == REPLACED else stored
