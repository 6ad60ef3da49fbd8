"""Enrolling, adding to and removing speakers. Nothing enrolled is lost."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from svkit import api
from tests.support import svk


def test_a_speaker_is_replaced_only_on_request(bundle, takes):
    recognizer, (first, second, *_) = api.Recognizer(bundle), takes("enroll", "client03")
    recognizer.enroll("Zoë/../O'Neill", first)
    with pytest.raises(api.UserError, match="enrolled already"):
        recognizer.enroll("Zoe\u0308/../O'Neill ", second)
    before = recognizer.rank(second)[0].llr
    recognizer.enroll("Zoë/../O'Neill", second, replace=True)
    assert recognizer.rank(second)[0].llr > before


def test_adding_recordings_gives_the_model_of_all_of_them(bundles, takes, tmp_path):
    recognizer, files = api.Recognizer(bundles("fused"), tmp_path), takes("enroll", "client01")
    recognizer.enroll("at once", files, insist=True)
    recognizer.enroll("in turn", files[2:], insist=True)
    added = recognizer.enroll("in turn", files[:3], add=True, insist=True)
    assert list(added.seconds) == list(map(str, files[:2]))
    assert added.repeated == [str(files[2])]
    first, second = recognizer.rank(takes("test", "client01")[0])
    assert first.scores == pytest.approx(second.scores, abs=1e-5)
    assert first.llr == pytest.approx(second.llr, abs=1e-4)
    with pytest.raises(api.UnknownSpeaker, match="'in tern' is not enrolled"):
        recognizer.enroll("in tern", files, add=True)


def test_of_two_enrolments_of_one_name_at_once_one_is_refused(bundle, takes):
    def enrol(client):
        return api.Recognizer(bundle).enroll_all({"a": takes("enroll", client)})[0]

    with ThreadPoolExecutor(4) as pool:
        done = list(pool.map(enrol, ["client01", "client02", "client03", "client04"]))
    (winner,) = filter(None, done)
    assert all("enrolled already" in own.error for own in done if own is not winner)
    assert api.Recognizer(bundle).speakers()[0].seconds == pytest.approx(sum(winner.seconds.values()))


def test_recordings_that_are_added_at_once_all_count(bundle, takes):
    recognizer, files = api.Recognizer(bundle), takes("enroll", "client01")
    recognizer.enroll("a", files[0])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda file: recognizer.enroll("a", file, add=True, insist=True), files[1:]))
    assert recognizer.speakers()[0].recordings == len(files)


def test_a_folder_is_enrolled_listed_and_removed(bundle, takes, tmp_path):
    for client in ("client01", "client02", "client03"):
        (tmp_path / "people" / client / "day").mkdir(parents=True)
        for file in takes("enroll", client)[:3]:
            shutil.copy(file, tmp_path / "people" / client / "day")
    (tmp_path / "people/client02/broken.wav").write_text("no audio")
    said = svk("enroll", bundle, "--folder", tmp_path / "people", status=2).stderr
    assert "'client02' was refused" in said
    assert "broken.wav" in said
    assert "enrolled 2 of 3 speakers" in said
    rows = [line.split("\t") for line in svk("list-speakers", bundle).stdout.splitlines()]
    assert [row[:2] for row in rows] == [["client01", "3"], ["client03", "3"]]

    with pytest.raises(api.UserError, match="'client02' is not enrolled"):
        api.Recognizer(bundle).remove("client01", "client02")
    svk("remove-speakers", bundle, "client01")
    assert [speaker.name for speaker in api.Recognizer(bundle).speakers()] == ["client03"]


def test_an_enrolment_of_two_people_stops_unless_we_insist(bundle, takes):
    recognizer = api.Recognizer(bundle)
    own, other = takes("enroll", "client01") + takes("test", "client01"), takes("enroll", "client02")[2:3]
    with pytest.raises(api.UserError, match="more than one person") as refusal:
        recognizer.enroll("a", own + other)
    odd = str(refusal.value).partition("not match")[0]
    assert all(file.name in odd for file in other)
    assert "client01" not in odd
    assert not recognizer.speakers()

    recognizer.enroll("a", own)
    with pytest.raises(api.UserError, match="those enrolled before"):
        recognizer.enroll("a", other, add=True)
    assert recognizer.enroll("a", other, add=True, insist=True).earlier == len(own)


def test_no_speech_and_too_little_are_not_enrolled(bundle, takes):
    recognizer, (speech, rate) = api.Recognizer(bundle), soundfile.read(takes("enroll", "client01")[0])
    noise, loudest = np.random.default_rng(0).normal(0, 0.05, 3 * rate), int(np.abs(speech).argmax())
    with pytest.raises(api.NoSpeech, match="No speech was found in array 2"):
        recognizer.enroll("a", [noise, noise], rate=rate)
    with pytest.raises(api.UserError, match="speech was found"):
        recognizer.enroll("a", speech[loudest - 1200 : loudest + 1200], rate=rate)
    with pytest.raises(api.UserError, match="cannot be named 'unknown'"):
        recognizer.enroll("unknown", speech, rate=rate)
    assert not recognizer.speakers()
    with pytest.warns(UserWarning, match="left out for having too little speech: array 2"):
        done = recognizer.enroll("a", [speech, noise], rate=rate)
    assert (list(done.seconds), done.silent) == (["array 1"], ["array 2"])
