"""open-8k, the benchmark, from LibriSpeech and speechocean762.

Needs LibriSpeech's train-clean-100 (openslr.org/12) and speechocean762 (openslr.org/101). Writes the audio at 8 kHz to
OUT/audio, and the lists to OUT/protocol, with paths that start at OUT.

Example:
  svk prepare open8k open-8k --root LibriSpeech speechocean762
"""

from dataclasses import replace
from pathlib import Path

from svkit.engine.job import Job
from svkit.engine.settings import NoSettings
from svkit.engine.source import source_digest
from svkit.engine.stage import stage
from svkit.io.digests import digest_of
from svkit.lists.prepared import holds, write_files
from svkit.stages.data._preparation import OUT, ROOTS, save_protocol


@stage(NoSettings, OUT, ROOTS)
def run(job: Job, settings: NoSettings, out: Path, root: list[Path]) -> str:
    from svkit.corpora import open8k
    from svkit.corpora.search import Tree

    protocol = open8k.protocol(Tree(root))
    for name, size in open8k.SIZES.items():
        if (found := len(protocol.parts[name].utterances)) != size:
            job.warn(f"this is not open-8k: {name} has {found:,} utterances, not {size:,}. Are the downloads whole?")
    utterances = [utterance for part in protocol.parts.values() for utterance in part.utterances]
    stamps = [(u, (status := Path(u.source).stat()).st_size, status.st_mtime_ns) for u in utterances]
    key = digest_of([source_digest(open8k.__name__), stamps])
    if not holds(out / "audio", job.stage, key):
        files = job.console.progress(open8k.resample(utterances), len(utterances), "resampling")
        write_files(out / "audio", job.stage, files, key)
    parts = {name: open8k.resampled(part, Path("audio")) for name, part in protocol.parts.items()}
    return save_protocol(job, out / "protocol", replace(protocol, parts=parts))
