"""What the two papers published, by the names of the systems that repeat it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PaperFigure:
    file: str
    title: str
    systems: tuple[str, ...]


FIGURES = (
    PaperFigure(
        "det-anchor-figure1.png",
        "The systems of the anchor-model paper's Figure 1, on these trials",
        tuple(
            f"svm-{negatives}-{chain}"
            for negatives in ("dev", "meandev")
            for chain in ("none", "wccn", "vz", "wccne", "vze", "vzce")
        ),
    ),
    PaperFigure(
        "det-anchor-figure2.png",
        "The systems of the anchor-model paper's Figure 2, on these trials",
        tuple(f"{scorer}-{chain}" for chain in ("shift", "vz", "vze") for scorer in ("svm-meandev", "dm")),
    ),
    PaperFigure(
        "det-score-space-figure1.png",
        "The systems of the score-space paper's Figure 1, on these trials",
        ("gmm", "gmm-lr", "gmm-svm", "fisher", "lr"),
    ),
)
ANCHOR_SYSTEMS = {*FIGURES[0].systems, *FIGURES[1].systems}

# The score-space paper's Table 2, on PolyVar: HTER and EER in percent.
POLYVAR = {
    "gmm": (11.22, 12.07),
    "gmm-lr": (5.53, 6.12),
    "gmm-svm": (5.37, 5.94),
    "fisher": (6.54, 6.98),
    "fisher-sph": (6.50, 6.87),
    "fisher-arg": (6.50, 6.92),
    "fisher-arg-sph": (6.47, 6.87),
    "lr": (5.13, 5.55),
    "lr-sph": (3.72, 4.03),
    "lr-arg": (5.03, 5.55),
    "lr-arg-sph": (3.71, 4.03),
}
