"""The diarisation error rate against pyannote.metrics, and through the command."""

import json

import numpy as np
import pytest

from svkit.evaluation.der import diarization_errors
from tests.support import svk


def random_turns(rng, speakers, count):
    starts = rng.uniform(0, 60, count).round(2)
    return [(start, start + round(rng.uniform(0.1, 6), 2), f"s{rng.integers(speakers)}") for start in starts]


@pytest.mark.filterwarnings("ignore:'uem' was approximated")
@pytest.mark.parametrize("collar", [0, 0.25])
def test_each_part_matches_pyannote(collar):
    metrics, core = pytest.importorskip("pyannote.metrics.diarization"), pytest.importorskip("pyannote.core")

    def annotation(turns):
        made = core.Annotation()
        for track, (start, end, speaker) in enumerate(turns):
            made[core.Segment(start, end), track] = speaker
        return made

    rng, theirs = np.random.default_rng(0), metrics.DiarizationErrorRate(collar=2 * collar)  # its collar is both sides
    for speakers, found, count in [(2, 2, 12), (5, 3, 25), (3, 6, 20), (1, 4, 5), (4, 1, 0)]:
        guess, reference = random_turns(rng, found, count), random_turns(rng, speakers, 18)
        expected = theirs(annotation(reference), annotation(guess), detailed=True)
        errors = diarization_errors(guess, reference, collar)
        parts = [expected[key] for key in ("total", "missed detection", "false alarm", "confusion")]
        np.testing.assert_allclose([*errors, errors.rate], [*parts, expected["diarization error rate"]], atol=1e-6)


def rttm(path, *turns):
    lines = [f"SPEAKER {name} 1 {start} {seconds} <NA> <NA> {who} <NA> <NA>\r\n" for name, start, seconds, who in turns]
    path.write_text("\ufeff;; a comment\nSPKR-INFO a 1 <NA> <NA> <NA> unknown ann <NA>\n" + "".join(lines))
    return path


def test_the_command_gives_the_three_parts_and_counts_a_recording_without_turns_as_missed(tmp_path):
    reference = rttm(tmp_path / "true.rttm", ("a", 0, 10, "ann"), ("a", 8, 7, "bob"), ("b", 0, 3, "ann"))
    guess = rttm(tmp_path / "guess.rttm", ("a", 0, 11, "x"), ("a", 11, 8, "y"))
    result = svk("evaluate", guess, reference, "--collar", 0, "--json", "--by", "recording")
    whole, _, silent = json.loads(result.stdout)
    assert [whole[key] for key in ("der", "missed", "false_alarm", "confusion")] == pytest.approx([50, 25, 20, 5])
    assert (silent["recording"], silent["der"]) == ("b", 100)
    assert "no turns for 1 recording" in result.stderr


@pytest.mark.parametrize(
    ("turn", "message"),
    [(("a", "0,5", 1, "x"), "guess.rttm:3: expected"), (("c", 0, 1, "x"), "none of the recordings")],
)
def test_a_guess_that_cannot_be_scored_is_refused(tmp_path, turn, message):
    reference = rttm(tmp_path / "true.rttm", ("a", 0, 10, "ann"))
    assert message in svk("evaluate", rttm(tmp_path / "guess.rttm", turn), reference, status=2).stderr
