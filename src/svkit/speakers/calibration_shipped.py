"""The calibration that comes with the default network. `recipes/network-calibration/` fits it."""

from pathlib import Path
from typing import TYPE_CHECKING

from svkit.io.archive import Archive
from svkit.speakers.calibration import BundleCalibration

if TYPE_CHECKING:
    from svkit.networks.network import Network

SHIPPED = Path(__file__).with_name("calibration_campplus.h5")


def shipped_calibration(network: "Network") -> BundleCalibration | None:
    """The calibration of the cosines of `network`, or None if it is not the network that this was fitted for."""
    archive = Archive.open(SHIPPED, "calibration").loaded()
    return BundleCalibration.read(archive) if network.matches(archive.read("fingerprint").tolist()) else None
