"""Turn each utterance's audio into one vector, with a pretrained speaker network.

A network from the hub is downloaded once. Audio of any rate is resampled to 16 kHz, and only its speech is used. An
utterance without speech is kept, with a vector of zeros, and named in a warning. For the same vectors as the network's
makers get, give --precision exact --vad none.

Example:
  svk extract-embeddings data/enroll exp/vectors/enroll.h5 --audio-root corpus --network campplus
  svk extract-embeddings recordings vectors.h5
"""

from dataclasses import replace
from pathlib import Path

from svkit.audio.utterances import check_audio
from svkit.engine.arguments import ALLOW_PIPES, AUDIO_ROOT, WritesArchive
from svkit.engine.job import Job
from svkit.engine.stage import stage
from svkit.errors import counted, examples
from svkit.extraction.embeddings import EmbeddingSettings, embed_all
from svkit.extraction.frames import RECORDINGS, warn_left_out
from svkit.frontend.band import TELEPHONE_RATE
from svkit.io.vectors import write_vector_index
from svkit.io.writer import Writer
from svkit.lists.datadir import DataDir
from svkit.networks.sources import from_anywhere


@stage(
    EmbeddingSettings,
    RECORDINGS,
    WritesArchive("vectors", "a vector for each utterance", "vectors"),
    AUDIO_ROOT,
    ALLOW_PIPES,
    heavy=True,
)
def run(
    job: Job, settings: EmbeddingSettings, data: DataDir, vectors: Writer, audio_root: Path | None, allow_pipes: bool
) -> str:
    options = settings.audio_options()
    warn_left_out(job, data)
    survey = check_audio(data, options, allow_pipes=allow_pipes)
    embedder = settings.embedder()
    rows, seconds = embed_all(job, embedder.of_blocks, options, data.utterances, survey)

    labels = replace(data.labels(), seconds=seconds)
    vectors.put("vectors", rows)
    write_vector_index(vectors, labels, seconds == 0, data.model_pairs())
    vectors.put("network", from_anywhere(settings.network))
    vectors.origin["model"] = embedder.identity()
    job.warn_no_speech(labels.ids[seconds == 0])
    narrow = (survey.rates > 0) & (survey.rates <= TELEPHONE_RATE)
    if narrow.any() and (survey.rates >= options.sample_rate).any():
        job.warn(
            f"{counted(int(narrow.sum()), 'utterance')} of telephone bandwidth among wider ones: "
            f"{examples(labels.ids[narrow])}. Expect more errors in trials that mix the two."
        )
    size = f"{counted(len(rows), 'vector')} of {counted(rows.shape[1], 'dimension')}"
    arithmetic = "8-bit" if embedder.network.quantised else "exact"
    return f"{size}, from {seconds.sum():,.0f} s of speech, in {arithmetic} arithmetic"
