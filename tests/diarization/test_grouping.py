"""Planted faults among made-up voices, which may share as much as telephone calls do."""

import numpy as np
import pytest

from svkit.diarization.grouping import collection_likeness, findings, group


def recordings(people, shared):
    rng, true = np.random.default_rng(0), np.arange(people).repeat(6)
    voices = np.sqrt(shared) * rng.normal(size=192) + np.sqrt(1 - shared) * rng.normal(size=(people, 192))
    return collection_likeness(voices[true] + rng.normal(0, 0.5, (len(true), 192)), np.full(len(true), 6.0)), true


@pytest.mark.parametrize("shared", [0, 0.45])
@pytest.mark.parametrize("people", [1, 2, 20])
def test_recordings_are_grouped_by_voice_and_right_labels_give_no_finding(people, shared):
    alike, true = recordings(people, shared)
    assert group(alike).tolist() == true.tolist()
    assert not list(findings(alike, true))


@pytest.mark.parametrize("shared", [0, 0.45])
def test_each_kind_of_fault_is_found(shared):
    alike, listed = recordings(12, shared)
    listed[[0, 1]], listed[66:], listed[33:36] = 2, 3, 11
    assert [own[:4] for own in findings(alike[:71, :71], listed[:71])] == [
        ("mislabelled", 2, 0, [0]),
        ("mislabelled", 2, 0, [1]),
        ("two-people", 3, None, list(range(66, 71))),
        ("two-ids", 5, 11, []),
    ]
