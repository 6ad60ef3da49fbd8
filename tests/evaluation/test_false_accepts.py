import json

import numpy as np
import pytest
from scipy.stats import norm

from svkit.errors import UserError
from svkit.evaluation.false_accepts import measured_threshold, parse_rate, ratio_threshold
from tests.support import svk


@pytest.mark.parametrize("given", ["0.1%", " 0.1 % ", "0.001", "1e-3", 0.001])
def test_a_rate_is_a_percentage_or_a_share(given):
    assert parse_rate(given) == pytest.approx(0.001)


@pytest.mark.parametrize("given", ["0", "1", "50%", "-1%", "0,1%", "nan", "few", "", True])
def test_other_rates_are_refused(given):
    with pytest.raises(UserError, match="rate of false accepts"):
        parse_rate(given)


@pytest.mark.parametrize("seed", range(20))
def test_the_measured_threshold_lets_in_as_many_as_it_may_and_no_more(seed):
    rng = np.random.default_rng(seed)
    scores, rate = np.sort(rng.normal(size=700).round(seed % 4)), rng.uniform(0.002, 0.4)  # with ties
    threshold = measured_threshold(scores, rate)
    assert (scores >= threshold).mean() <= rate < (scores >= scores[scores < threshold].max()).mean()


@pytest.mark.parametrize("rate", [0.1, 0.01, 1e-5])
def test_the_ratio_holds_for_the_worst_calibrated_normal_impostors(rate):
    means = np.linspace(0.01, 50, 20_000)
    assert norm.sf(ratio_threshold(rate), -means, np.sqrt(2 * means)).max() == pytest.approx(rate, rel=1e-4)


def test_evaluate_prints_the_threshold_or_says_that_trials_are_too_few(tmp_path):
    trials = [(n, "nontarget") for n in range(200)] + [(n, "target") for n in (100.5, 300, 301, 302)]
    (tmp_path / "scores").write_text("".join(f"m t{n} {n}\n" for n, _ in trials))
    (tmp_path / "key").write_text("".join(f"m t{n} {label}\n" for n, label in trials))
    command = "evaluate", tmp_path / "scores", tmp_path / "key", "--false-accepts"
    (row,) = json.loads(svk(*command, "1%", "--json").stdout)
    assert (row["threshold"], row["threshold_miss_rate"], row["threshold_false_accept_rate"]) == (197.5, 25, 1)
    assert "197.5" in svk(*command, "1%").stdout
    assert "1,000 or more non-target trials" in svk(*command, "0.1%").stderr
