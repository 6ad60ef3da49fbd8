"""Settings that several feature stages share."""

from dataclasses import dataclass

from svkit.engine.settings import setting

METHODS = ("none", "mean", "mean-variance", "sliding-mean", "sliding-mean-variance", "warp", "heq")
MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class AudioSettings:
    channel: str = setting(
        "none", "The channel of stereo files for which the lists name none.", choices=("none", "a", "b", "mix")
    )
    raw: str = setting("none", "Read files without a header as 8 kHz mono G.711.", choices=("none", "alaw", "ulaw"))


@dataclass(frozen=True)
class TrainedSettings:
    """For a transform that is learnt from the components of a small GMM."""

    enabled: bool = setting(False, "Whether the recipes train and apply it.")
    gaussians: int = setting(64, "The size of its GMM.", minimum=2, maximum=512)
    seed: int = setting(0, "For the sample of frames and the GMM's start.", minimum=0, maximum=MAX_SEED)


def normalize_setting(default: str) -> str:
    return setting(
        default, "How each utterance's speech is normalised; heq is histogram equalisation.", choices=METHODS
    )


def window_setting() -> int:
    return setting(300, "Frames in the window of warp and the sliding methods.", minimum=2, maximum=100_000)
