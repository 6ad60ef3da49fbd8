"""Another toolkit's vectors and a trial list, with no audio.

Writes the trials, and the lists enroll/, test/ and background/ that `svk import vectors --data` takes. A model of the
trials is one vector, as in VoxCeleb's lists, or a speaker. Speakers of the trials are left out of the background.

Example:
  svk prepare embeddings data --vectors vox1.scp --trials veri_test2.txt --background vox2.scp
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from svkit.engine.arguments import ReadsFile
from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.stage import stage
from svkit.errors import counted
from svkit.io.foreign.arrays import ArraySource
from svkit.lists.prepared import list_file, write_files
from svkit.lists.rows import read_map
from svkit.lists.speakers import speakers_of
from svkit.lists.text import as_listed
from svkit.stages.data._preparation import OUT, summary
from svkit.stages.tools.import_._arrays import UTT2SPK, ReadsArrays


@stage(
    NoSettings,
    OUT,
    ReadsArrays("vectors", "Those of the trials, in a form that import vectors reads.", option=True, required=True),
    ReadsFile("trials", "The key.", option=True, required=True),
    ReadsArrays("background", "The vectors of other speakers.", option=True),
    UTT2SPK,
)
def run(
    job: Job,
    settings: NoSettings,
    out: Path,
    vectors: ArraySource,
    trials: Path,
    background: ArraySource | None,
    utt2spk: Path | None,
) -> str:
    from svkit.corpora import embeddings
    from svkit.io.foreign.lists import read_any_trials
    from svkit.lists.scorelists import trial_text

    listed = read_map(utt2spk, "utterance speaker") if utt2spk else None
    key, ids = read_any_trials(trials, warn=job.warn), np.array(list(vectors.places))
    key = replace(key, model_ids=as_listed(key.model_ids, ids), test_ids=as_listed(key.test_ids, ids))
    used = {*key.model_ids.tolist(), *key.test_ids.tolist()}
    names = used if used <= vectors.places.keys() else vectors.places  # a speaker's model may need the others
    speakers = speakers_of(names, listed, vectors.path, utt2spk)
    models = embeddings.enrolments(key, speakers, f"{trials} and {vectors.path}")
    embeddings.check_labels(key, models, speakers, job.warn)

    parts = {"enroll": {name for own in models.values() for name in own}, "test": set(key.test_ids.tolist())}
    files = [embeddings.speaker_list(part, own, speakers) for part, own in parts.items()]
    files.append(list_file("enroll/model2utt", ((model, name) for model in sorted(models) for name in models[model])))
    facts = [counted(len(key), "trial"), counted(len(models), "model"), counted(len(key.test_ids), "test")]
    if background:
        if listed and set(as_listed(np.array(list(background.places)), np.array(list(listed)))).isdisjoint(listed):
            job.note(f"{utt2spk} lists nothing of the background, so its speakers are its ids up to the first / or -")
            listed = None
        others = speakers_of(background.places, listed, background.path, utt2spk)
        evaluated = {name: speakers[name] for own in parts.values() for name in own}
        others = embeddings.without_leaks(others, evaluated, job.warn)
        files.append(embeddings.speaker_list("background", others, others))
        facts.append(f"{counted(len(others), 'background vector')} of {counted(len(set(others.values())), 'speaker')}")
    groups = trials.with_name("spk2group")
    files += [("trials", trial_text(key)), *([("spk2group", groups.read_bytes())] if groups.is_file() else [])]
    return summary(out, write_files(out, job.stage, files), ", ".join(facts))
