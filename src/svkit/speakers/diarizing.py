"""Who spoke when, by a network alone."""

from svkit.audio.utterances import AudioOptions, open_utterance
from svkit.diarization.labelling import label_cells
from svkit.diarization.voices import Voice, voices_of
from svkit.lists.datadir import Utterance
from svkit.networks.embedder import Embedder
from svkit.networks.front_ends import RATE
from svkit.speakers.channels import Sides
from svkit.speakers.network_evidence import Scan


def voices_in(
    embedder: Embedder, recording: Utterance, speakers: int | None, channel: str = "none", raw: str = "none"
) -> list[Voice]:
    """Those of a `recording`, which is read in blocks and so may be of any length.

    The number of `speakers` is found, unless it is given. `channel` and `raw` are as in `AudioOptions`.
    """
    options = AudioOptions(RATE, channel, raw, upsample=True, streamed=True)
    with open_utterance(recording._replace(recording=""), raw) as sound:
        sound.check_whole()
        sides = Sides.of(recording._replace(samples=sound), options)
        scan = Scan.of(embedder, sides.streams(), sides.powers)
    return voices_of(scan.cells, label_cells(scan.evidence(), speakers), scan.length)
