"""Whether a corpus holds the band up to 8 kHz, for systems that use it when it is there."""

from contextlib import suppress
from pathlib import Path

from svkit.audio.utterances import AudioOptions, check_audio, read_utterances
from svkit.engine.arguments import ReadsData
from svkit.errors import UserError
from svkit.experiment.folder import Folder
from svkit.experiment.system import System
from svkit.frontend import band
from svkit.frontend.band import WIDE_RATE
from svkit.io.digests import digest_of
from svkit.lists.datadir import DataDir, read_data_dir

PARTS = ("enroll", "test", "background", "anchors", "ubm", "cohort")
HEARD, HEARD_SECONDS = 16, 4.0  # of each data directory's utterances, and of each of those


def is_wideband(system: System) -> bool:
    """Whether every file of the `system`'s corpus has at least 16 kHz, and a sample of them fills that band.

    The answer is kept in the experiment until the audio changes, since the audio may be gone by a later step.
    """
    channel, raw = (system.setting(key, "extract-features") for key in ("channel", "raw"))
    key = str(system.corpus), channel, raw
    if key not in system.graph.wideband:
        folders = [system.corpus / name for name in PARTS if (system.corpus / name / "wav.scp").is_file()]
        note = system.exp / "state" / f"wideband-{digest_of([Folder(system.exp).name_of(key[0]), *key[1:]])[:16]}"
        options = AudioOptions(WIDE_RATE, channel, raw, upsample=True)
        system.graph.wideband[key] = _noted(note, folders, system.audio_root, options)
    return system.graph.wideband[key]


def _noted(note: Path, folders: list[Path], audio_root: Path | None, options: AudioOptions) -> bool:
    """The `note` has the digest of the audio, and the answer."""
    heard, _, answer = (note.read_text(encoding="utf-8") if note.exists() else "").partition(" ")
    with suppress(UserError):  # the first stage that reads the audio reports what is wrong with it
        data = [read_data_dir(folder, audio_root) for folder in folders]
        if (audio := digest_of([ReadsData("data").digest(own) for own in data])) != heard:
            answer = str(_is_wideband(data, options))
            with suppress(OSError):  # a dry run may have no folder
                note.write_text(f"{audio} {answer}", encoding="utf-8")
    return answer == str(True)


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
    if not (heard and band.is_wideband(read_utterances(heard, options))):
        return False
    return all(check_audio(own, options, allow_pipes=True).rates.min() >= WIDE_RATE for own in data)
