"""Turn each utterance, or each model's speech, into one vector.

Anchor models give location vectors, a UBM gives supervectors, and an extractor from train-ivector gives i-vectors.

Example:
  svk extract-vectors exp/anchors.h5 exp/features/enroll.h5 exp/vectors/enroll.h5 --per model
"""

from dataclasses import dataclass

import numpy as np

from svkit.engine.arguments import SAME, ReadsArchive, WritesArchive
from svkit.engine.job import Job
from svkit.engine.settings import setting
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.extraction.vectors import extract, load_extractor, pools_for_statistics
from svkit.io.archive import Archive
from svkit.io.features import Features
from svkit.io.vectors import write_vector_index
from svkit.io.writer import Writer


@dataclass(frozen=True)
class Settings:
    per: str = setting(
        "utterance", "With `model`, a model's utterances are pooled into one vector.", choices=("utterance", "model")
    )
    top: int = setting(5, "Location vectors: how many of the UBM's best Gaussians score a frame.", minimum=1)
    relevance: float = setting(8.0, "Supervectors: frames that move a Gaussian halfway to their mean.", above=0)


@stage(
    Settings,
    ReadsArchive("model", "anchors, a UBM or an i-vector extractor", "anchors|ubm|ivector-extractor"),
    ReadsArchive("feats", "the features to describe", "features", speech=SAME),
    WritesArchive("vectors", "a vector each", "vectors"),
    heavy=True,
)
def run(job: Job, settings: Settings, model: Archive, feats: Archive, vectors: Writer) -> str:
    features = Features.open(feats)
    models = features.models() if settings.per == "model" else None
    labels = models.labels if models else features.labels
    no_speech = (models.totals(features.frame_counts) if models else features.frame_counts) == 0
    job.warn_no_speech(labels.ids[no_speech], settings.per)

    extractor, choices = load_extractor(model, settings.top, settings.relevance)
    tasks = features.pools(models) if model.kind == "anchors" else pools_for_statistics(features, model, models)
    for rows in job.map(extract, extractor, tasks, "extracting"):
        vectors.append("vectors", rows)
    model2utt = np.column_stack([labels.ids, labels.ids]) if models else features.model2utt
    write_vector_index(vectors, labels, no_speech, model2utt)
    vectors.origin["model"] = model.identity() | choices
    return f"{counted(len(labels), 'vector')} of {counted(rows.shape[1], 'dimension')}"
