import numpy as np
import pytest

from apps.sentiment.reading import zscore
from apps.sentiment.storage import sums
from apps.sentiment.storage.mentions import SCORE_UNIT, WEIGHT_UNIT


def row(scores):
    """The sums of one kind in one bucket."""
    scores, total = np.rint(np.array(scores) * SCORE_UNIT).astype(np.int64), np.zeros(sums.WIDTH, np.int64)
    total[sums.WEIGHT], total[sums.SCORE] = len(scores) * WEIGHT_UNIT, scores.sum() * WEIGHT_UNIT
    total[sums.SQUARE] = (WEIGHT_UNIT * scores**2 // SCORE_UNIT).sum()
    return total


def days(count, *kinds, seed=0, mood=0.05):
    """[day, kind, WIDTH] for kinds given as (documents a day, usual level)."""
    random = np.random.default_rng(seed)
    moods = random.normal(0, mood, count)
    return np.array([[row(random.normal(level + one, 0.3, size)) for size, level in kinds] for one in moods])


def compare(own, earlier):
    return zscore.compare(np.array(own), zscore.terms(earlier).sum(axis=0))


@pytest.mark.parametrize("earlier_size", [1, 5, 200])
@pytest.mark.parametrize("size", [1, 5, 200])
def test_ordinary_days_seldom_pass_three_at_any_volume(earlier_size, size):
    found = np.concatenate(
        [compare(days(25, (size, 0.2), seed=100 + n), days(30, (earlier_size, 0.2), seed=n)).zscore for n in range(20)]
    )
    assert (abs(found) > 3).mean() < 0.02
    assert 0.3 < found.std() < 1.2


def test_one_neutral_headline_after_a_month_of_like_ones_is_not_unusual():
    month = np.array([[row([0.8 + day / 1000])] for day in range(30)])
    assert -3 < compare([row([0])], month).zscore < 0


def test_the_same_mean_is_more_unusual_the_more_documents_it_rests_on():
    month = days(30, (50, 0.2))
    one, ten, hundred = (compare([row([-0.2] * size)], month).zscore for size in (1, 10, 100))
    assert hundred < ten < -3 < one


def test_a_change_in_the_mix_of_kinds_is_no_change_of_mood():
    month = days(30, (200, -0.1), (20, 0.5))
    for news, tweets in ((0, 20), (20, 500), (200, 0)):
        assert abs(compare([row([-0.1] * news), row([0.5] * tweets)], month).zscore) < 1
    fallen = compare([row([-0.4] * 20), row([0.2] * 500)], month)
    assert fallen.zscore < -3
    assert fallen.usual == pytest.approx(0.48, abs=0.04)


def test_a_new_kind_has_little_say_beside_a_known_one_but_can_show_a_crash_alone():
    month = days(30, (50, 0.1), (0, 0))
    assert abs(compare([row([0.1] * 50), row([0.8] * 5000)], month).zscore) < 1
    assert compare([row([]), row([-0.8] * 50)], month).zscore < -3


def test_it_needs_a_mean_and_seven_earlier_buckets():
    assert np.isnan(compare([row([0.5])], days(6, (5, 0))).zscore)
    assert np.isnan(compare([row([])], days(7, (5, 0))).zscore)
    assert compare([row([0.5])], days(7, (5, 0))).zscore > 0


def test_kinds_with_nothing_in_them_change_nothing():
    month = days(30, (5, 0.1), (9, 0.3))
    padded = np.insert(month, [0] * 5 + [1] * 5, 0, axis=1)
    assert compare(padded[-1], padded[:-1]) == compare(month[-1], month[:-1])


def test_long_windows_of_huge_buckets_do_not_overflow():
    month = days(30, (100, 0.6))
    huge = np.tile(month, (400, 1, 1)) * 10_000
    means = month[:, 0, sums.SCORE] / month[:, 0, sums.WEIGHT] / SCORE_UNIT
    expected = (0.2 - means.mean()) / means.std()
    assert compare([row([0.2]) * 10**6], huge).zscore == pytest.approx(expected, rel=0.01)
