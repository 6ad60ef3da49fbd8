"""Settings that several feature stages share."""

from dataclasses import dataclass

from svkit.audio.utterances import AudioOptions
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


@dataclass(frozen=True)
class FeatureSettings(AudioSettings):
    """Those of extract-features."""

    speed: float = setting(1.0, "Play the audio this much faster, by resampling.", minimum=0.5, maximum=2)
    sample_rate: int = setting(8000, "Audio above this rate is resampled.", minimum=4000, maximum=96_000)
    wideband: bool = setting(False, "Whether the recipes raise sample-rate to 16000 if the audio has that band.")
    narrow_band: str = setting(
        "warn",
        "For audio that was resampled up from a much lower rate: name it in a warning, also keep no frames of it, or "
        "do not look for it. Only with keep does a bundle take such audio.",
        choices=("warn", "drop", "keep"),
        before="keep",
    )
    remove_offset: bool = setting(
        True, "Subtract the recording's mean, which removes a constant (DC) offset.", before=False
    )
    type: str = setting(
        "mfcc",
        "Mel or linear cepstra, perceptual linear prediction, or Kaldi's log mel filterbanks.",
        choices=("mfcc", "lfcc", "plp", "fbank"),
    )
    frame_ms: float = setting(25.0, "The length of a frame.", minimum=5, maximum=100)
    shift_ms: float = setting(10.0, "The time from one frame to the next.", minimum=5, maximum=100)
    window: str = setting("hamming", "The shape of a frame.", choices=("hamming", "hann", "povey", "rectangular"))
    preemphasis: float = setting(0.97, "Not for PLP, which has its equal-loudness curve.", minimum=0, maximum=1)
    fft_size: int = setting(0, "0 is the least power of two that holds a frame.", minimum=0, maximum=16_384)
    filters: int = setting(0, "0 is 26; for PLP, about one a Bark; for fbank, 23.", minimum=0, maximum=256)
    low_hz: float = setting(0.0, "The lower edge of the filters.", minimum=0)
    high_hz: float = setting(0.0, "Their upper edge; 0 is half the sample rate.", minimum=0)
    rasta: bool = setting(False, "Filter each band's log energy along time.")
    cepstra: int = setting(13, "Coefficients in a frame, counting c0.", minimum=2, maximum=128)
    lifter: int = setting(22, "The length of the sine lifter; 0 for none.", minimum=0)
    energy: bool = setting(True, "Replace c0 by the log of the frame's energy. Not for fbank.")
    deltas: int = setting(2, "The highest derivative.", minimum=0, maximum=3)
    delta_width: int = setting(2, "Frames on each side that a derivative uses.", minimum=1, maximum=10)
    vad: str = setting(
        "speech",
        "The speech detector. 'speech' keeps only a voice; 'energy' keeps any loud sound; 'mlp' comes from train-vad.",
        choices=("speech", "energy", "mlp", "none"),
    )
    vad_screen: bool = setting(True, "For mlp: keep only frames that the 'speech' detector keeps too.", before=False)
    vad_threshold: float = setting(
        0.3, "For energy: where speech starts, from the noise level (0) to the speech level (1).", minimum=0, maximum=1
    )
    vad_range: float = setting(40.0, "No frame more dB than this below the speech level is speech.", above=0)
    normalize: str = normalize_setting("mean")
    normalize_window: int = window_setting()

    def audio_options(self) -> AudioOptions:
        return AudioOptions(self.sample_rate, self.channel, self.raw, self.speed)
