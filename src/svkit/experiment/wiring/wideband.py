"""Whether a corpus holds the band up to 8 kHz, for systems that use it when it is there."""

from contextlib import suppress

from svkit.audio.utterances import AudioOptions, check_audio, read_utterances
from svkit.errors import UserError
from svkit.experiment.system import System
from svkit.frontend import band
from svkit.frontend.band import WIDE_RATE
from svkit.io.digests import digest_of
from svkit.lists.datadir import DataDir, read_data_dir

PARTS = ("enroll", "test", "background", "anchors", "ubm", "cohort")
HEARD, HEARD_SECONDS = 16, 4.0  # of each data directory's utterances, and of each of those


def is_wideband(system: System) -> bool:
    """Whether every file of the `system`'s corpus has at least 16 kHz, and a sample of them fills that band.

    The answer is kept in the experiment, for as long as the lists stay the same: the audio may be gone by a later step.
    """
    folders = [system.data(name) for name in PARTS if (system.corpus / name / "wav.scp").is_file()]
    lists = digest_of([(folder / "wav.scp").read_text(encoding="utf-8", errors="replace") for folder in folders])
    note = system.exp / "state" / f"wideband-{lists[:16]}"
    with suppress(FileNotFoundError):
        return note.read_text(encoding="utf-8") == str(True)
    channel, raw = (system.setting(key, "extract-features") for key in ("channel", "raw"))
    try:
        data = [read_data_dir(folder, system.audio_root) for folder in folders]
        answer = _is_wideband(data, AudioOptions(WIDE_RATE, channel, raw, upsample=True))
    except UserError:  # the first stage that reads the audio reports it
        return False
    with suppress(OSError):  # a dry run has no folder
        note.write_text(str(answer), encoding="utf-8")
    return answer


def _is_wideband(data: list[DataDir], options: AudioOptions) -> bool:
    """The sample comes first, since it settles most corpora. A command's rate is unknown, and counts as too low."""
    heard = []
    for own in data:
        sample = own.subset(own.utterances[:: -(-len(own.utterances) // HEARD)])
        survey = check_audio(sample, options, allow_pipes=True)
        if survey.rates.min() < WIDE_RATE:
            return False
        lengths = survey.seconds.clip(max=HEARD_SECONDS).tolist()
        heard += [u._replace(end=u.start + length) for u, length in zip(sample.utterances, lengths, strict=True)]
    if not band.is_wideband(read_utterances(heard, options)):
        return False
    return all(check_audio(own, options, allow_pipes=True).rates.min() >= WIDE_RATE for own in data)
