"""A good file with a few bytes changed is read or refused. Audio, trials and data directories have their own tests."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from svkit.corpora import voxceleb
from svkit.errors import UserError
from svkit.io.foreign.kaldi import index_scp
from svkit.io.foreign.lists import read_any_scores
from svkit.lists.trials import Trials
from svkit.report.condition_files import read_conditions
from svkit.stages.features.train_vad import read_spans

TRIALS = Trials(np.array(["a", "b"]), np.array(["x"]), np.array([0, 1]), np.array([0, 0]))
JUNK = st.sampled_from(["", " ", "\n", "\r", "\t", ",", ":", '"', "-", "0", "nan", "1e999", "²", "\0", "|"])
EDITS = st.lists(st.tuples(st.floats(0, 1), st.integers(0, 6), JUNK), max_size=3)

# A good file, and the first thing that its reader finds in it.
READERS = {
    "conditions of trials": ("a x long\nb x short\n", lambda path: read_conditions(path, TRIALS, None).values[0]),
    "conditions of ids": ("a long\nb short\n", lambda path: read_conditions(path, TRIALS, None).values[0]),
    "speech spans": ("u 0.5 1\nu 2 3.25\n", lambda path: next(iter(read_spans(path, {"u"})))),
    "voxceleb": ("1 id1/v/1.wav id1/w/2.wav\n", lambda path: next(iter(voxceleb._read_trials(path, print)[0]))),
    "kaldi scp": ("u fuzzed:12\nv fuzzed:40\n", lambda path: [name for name, _ in index_scp(path)] or "none"),
    "nist": ("1 n 1 m a x b t 1.5\n1 n 1 m b x a f 2\n", lambda path: read_any_scores(path).trials.model_ids[0]),
    "bob": ("a m a x 1.5\nb n a x -2\n", lambda path: read_any_scores(path).trials.model_ids[0]),
}


@pytest.mark.parametrize("name", READERS)
@settings(max_examples=100)
@given(EDITS)
def test_a_changed_list_is_read_or_refused(tmp_path_factory, name, edits):
    (text, read), path = READERS[name], tmp_path_factory.getbasetemp() / "fuzzed"
    for place, length, junk in edits:
        start = round(place * len(text))
        text = text[:start] + junk + text[start + length :]
    path.write_bytes(text.encode())
    with suppress(*[UserError] * bool(edits)):  # the good file must be read
        assert read(path)
