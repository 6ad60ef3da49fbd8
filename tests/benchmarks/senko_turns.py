"""Run with the Python of an environment that has senko: FOLDER... gets a senko.rttm each, for its WAV files."""

import sys
import time
from pathlib import Path

import senko

diarizer = senko.Diarizer(device="cpu", warmup=False)
for folder in map(Path, sys.argv[1:]):
    started, used = time.perf_counter(), time.process_time()
    with (folder / "senko.rttm").open("w") as file:
        for path in sorted(folder.glob("*.wav")):
            for turn in (diarizer.diarize(str(path)) or {}).get("merged_segments", []):
                times = f"{turn['start']:.3f} {turn['end'] - turn['start']:.3f}"
                print(f"SPEAKER {path.stem} 1 {times} <NA> <NA> {turn['speaker']} <NA> <NA>", file=file)
    print(folder.name, time.perf_counter() - started, time.process_time() - used, flush=True)
