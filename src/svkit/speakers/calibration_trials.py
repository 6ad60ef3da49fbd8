"""Fitting a bundle's calibration. An experiment's trials have about one length, so it makes trials of its own."""

from collections.abc import Callable, Sequence

import numpy as np
from xxhash import xxh3_64_intdigest

from svkit.audio.utterances import AudioOptions, check_audio
from svkit.backend.calibration import PRIOR
from svkit.backend.calibration.fitting import MOST_TRIALS, fit, fit_to_amounts
from svkit.backend.calibration.fusion import fuse
from svkit.backend.calibration.labelled import Labelled
from svkit.engine.arguments import ENROLL, TEST
from svkit.engine.job import Job
from svkit.errors import UserError
from svkit.evaluation.metrics import eer
from svkit.evaluation.roc import roc
from svkit.frontend.band import TELEPHONE_RATE
from svkit.frontend.speech import LEAST_SECONDS
from svkit.io.archive import Archive
from svkit.lists.datadir import DataDir, Utterance
from svkit.scoring.fusion import CalibrationSettings, Systems, leaves
from svkit.speakers.calibration import TEST_SECONDS, Basis, BundleCalibration, Speech, narrow_sides, trial_amounts
from svkit.speakers.calibration_cuts import Cuts, SpeakerAudio, cut_voice, with_telephone_copies
from svkit.speakers.experiment_audio import ExperimentAudio

MOST_SPEAKERS = 64

# From enrolments, tests and their sample rate: enrolments × tests × systems, and the speech found on each side.
ScoreSignals = Callable[[list[list[np.ndarray]], list[np.ndarray], int], tuple[np.ndarray, Speech, Speech]]


def calibrate_bundle(
    job: Job,
    scores: Archive,
    score: ScoreSignals,
    rate: int,
    audio: ExperimentAudio | None,
    speakers: int = MOST_SPEAKERS,
) -> BundleCalibration:
    """The calibration of an experiment's system, on trials cut from its clients' recordings.

    Args:
        job: shares out the work.
        scores: the system's. A fusion's weights come from these trials.
        score: scores new trials with each of the `leaves` of `scores`.
        rate: the system's sample rate.
        audio: where the recordings are. With None, the experiment's own trials must do.
        speakers: the most clients to use.
    """
    parts = leaves(scores)
    settings = CalibrationSettings(**scores.settings) if scores.stage == "calibrate" else CalibrationSettings()
    systems = Systems.read(parts)
    is_target = systems.speakers[:, 0] == systems.speakers[:, 1]
    own = Labelled(systems.columns, is_target, systems.speakers, systems.seconds, settings.prior)[systems.speech]
    if not own.has_both_classes:
        raise UserError(f"{scores.path} cannot be calibrated: it needs both same-speaker and other-speaker trials.")
    weights = fuse(own.sample(MOST_TRIALS), settings.tie).weights
    if audio is None:
        job.warn("without the audio, the calibration holds only for as much speech as the experiment's trials had.")
        fitted = fit(own, settings.tie) if own.amounts is None else fit_to_amounts(own, weights)
        return BundleCalibration((fitted,), _basis("of the experiment", own, fitted(own.scores, own.amounts)))
    try:
        voices, options = _experiment_voices(audio, parts[0], set(systems.trials.models.speakers.tolist()), rate)
        voices = _chosen(voices, speakers)
        spoken = DataDir([u for voice in voices for u in (*voice.enrolment, *voice.tests)])
        check_audio(spoken, options, allow_pipes=audio.allow_pipes)
        cuts = _cut(job, voices, options)
    except UserError as error:
        raise UserError(
            f"The calibration needs the clients' audio. {error}\nIf it has moved, give the data directories' folder "
            "as --corpus, or --audio-root. If it is gone, give --without-audio, and expect more wrong decisions."
        ) from None
    return fit_cuts(cuts, voices, score, rate, "cut from the clients' recordings", weights, settings.prior)


def calibrate_on(
    job: Job,
    utterances: Sequence[Utterance],
    options: AudioOptions,
    score: ScoreSignals,
    *,
    speakers: int = MOST_SPEAKERS,
) -> BundleCalibration:
    """The calibration of one system, on trials cut from any labelled speech.

    Args:
        job: shares out the work.
        utterances: at least two of each of several speakers.
        options: how to read them, at the system's sample rate.
        score: scores the trials.
        speakers: the most speakers to use.
    """
    data = DataDir(list(utterances))
    voices = _chosen(voices_of(data, data), speakers)
    return fit_cuts(_cut(job, voices, options), voices, score, options.sample_rate, "cut from the given recordings")


def fit_cuts(
    cuts: Cuts,
    voices: Sequence[SpeakerAudio],
    score: ScoreSignals,
    rate: int,
    source: str,
    weights: np.ndarray | None = None,
    prior: float = PRIOR,
) -> BundleCalibration:
    """Score every enrolment against every test of the same gender, and fit each band on its own trials.

    Args:
        cuts: of the `voices`, at the sample `rate`.
        voices: the speakers, by their numbers.
        score: scores the trials.
        rate: of the cuts.
        source: where they came from, for the description.
        weights: of the systems, if there are several.
        prior: the share of targets at which the fit is to be best.
    """
    scores, enrolled, tests = score(cuts.enrolments, cuts.tests, rate)
    speakers = np.stack(np.meshgrid(cuts.enrolled, cuts.tested, indexing="ij"), axis=-1)
    genders, is_target = np.array([voice.gender for voice in voices])[speakers], speakers[..., 0] == speakers[..., 1]
    alike, amounts = genders[..., 0] == genders[..., 1], trial_amounts(enrolled, tests)
    usable = np.isfinite(scores).all(axis=-1) & (amounts >= LEAST_SECONDS).all(axis=-1)
    usable &= alike if (alike & ~is_target).any() else True
    trials = Labelled(scores[usable], is_target[usable], speakers[usable], amounts[usable], prior)
    if not trials.has_both_classes:
        raise UserError(f"The trials {source} have too little speech to calibrate on. Give more, or longer ones.")

    bands = narrow_sides(enrolled, tests)[usable]
    by_band = [trials[bands == count] for count in range(3)]
    if not all(own.has_both_classes and 2 * own.clients > trials.clients for own in by_band):
        by_band = [trials]
    fits = tuple(fit_to_amounts(own, np.ones(1) if weights is None else weights) for own in by_band)
    ratios = np.concatenate([fitted(own.scores, own.amounts) for fitted, own in zip(fits, by_band, strict=True)])
    in_order = trials if len(fits) == 1 else trials[np.argsort(bands, kind="stable")]
    return BundleCalibration(fits, _basis(source, in_order, ratios))


def voices_of(enrolment: DataDir, tests: DataDir, only: set[str] | None = None) -> list[SpeakerAudio]:
    """The speakers with recordings on both sides, or `only` those named, in an order that mixes them.

    Args:
        enrolment: the recordings to enrol from.
        tests: those to test. A speaker who has a recording on both sides is split in two by the order of the ids,
            which tends to keep a session on one side.
        only: the names to keep.
    """
    enrolled, tested, voices = enrolment.speakers(), tests.speakers(), []
    for name in sorted(enrolled.keys() & tested.keys(), key=lambda name: (xxh3_64_intdigest(name.encode()), name)):
        own, others = enrolled[name], tested[name]
        if {u.id for u in own} & {u.id for u in others}:
            both = sorted({u.id: u for u in own + others}.values())
            own, others = both[: len(both) // 2], both[len(both) // 2 :]
        if own and (only is None or name in only):
            voices.append(SpeakerAudio(enrolment.spk2gender.get(name, ""), own, others))
    return voices


def _chosen(voices: list[SpeakerAudio], most: int) -> list[SpeakerAudio]:
    if len(voices) < 2:
        raise UserError(
            f"A calibration needs two or more speakers with two recordings each, and there are {len(voices)}."
        )
    return voices[:most]


def _cut(job: Job, voices: list[SpeakerAudio], options: AudioOptions) -> Cuts:
    cuts, rate = (
        sum(job.map(cut_voice, options, list(enumerate(voices)), "cutting", local=True), Cuts()),
        options.sample_rate,
    )
    if len(set(cuts.enrolled)) < 2:
        raise UserError("A calibration needs two or more speakers, and speech was found for fewer.")
    return with_telephone_copies(cuts, rate) if rate > TELEPHONE_RATE else cuts


def _experiment_voices(
    audio: ExperimentAudio, scores: Archive, clients: set[str], rate: int
) -> tuple[list[SpeakerAudio], AudioOptions]:
    (enrolment, first), (tests, _) = audio.behind(scores, ENROLL), audio.behind(scores, TEST)
    channel, raw = (first.settings.get(key, "none") for key in ("channel", "raw"))
    return voices_of(enrolment, tests, clients), AudioOptions(rate, channel, raw, upsample=True)


def _basis(source: str, trials: Labelled, ratios: np.ndarray) -> Basis:
    def error_rate(rows: np.ndarray) -> float:
        targets, nontargets = ratios[rows & trials.is_target], ratios[rows & ~trials.is_target]
        return float(eer(roc(targets, nontargets))) if len(targets) and len(nontargets) else -1.0

    lengths = np.full(len(ratios), -1) if trials.amounts is None else np.digitize(trials.amounts[:, 1], TEST_SECONDS)
    by_length = np.array([error_rate(lengths == number) for number in range(len(TEST_SECONDS) + 1)])
    targets = int(trials.is_target.sum())
    return Basis(source, targets, len(ratios) - targets, error_rate(np.ones(len(ratios), bool)), by_length)
