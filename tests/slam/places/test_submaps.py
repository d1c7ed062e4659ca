import math

import numpy as np
import pytest

from gazeslam.slam.places.submaps import ANYWHERE, KNOCK, Submaps, Tie

HERE = np.zeros(2)


def broken(*odds):
    """A submap for each break, ten key frames apart."""
    submaps = Submaps()
    for number, pair in enumerate(odds, 1):
        submaps.begin(10 * number, 10 * number, float(number), "a break", HERE.copy())
        submaps.odds[-1] = pair
    return submaps


def test_doubts_add_up_along_the_chain_of_ties():
    submaps = broken((1, 0), (0, 3))
    assert submaps.of(np.array([0, 9, 10, 25])).tolist() == [0, 0, 1, 2]
    assert submaps.doubts() == pytest.approx([1 - 1 / 8, 3 / 4, 0])
    assert submaps.anywhere_probability(submaps.chain(0)) == pytest.approx(3 / 4)


def test_evidence_for_one_submap_leaves_an_earlier_carry_in_doubt():
    submaps = broken((0, 5), (0, 5))
    submaps.weigh(1, 20.0)
    assert submaps.odds[0, ANYWHERE] == 5 and submaps.odds[1, ANYWHERE] < 1e-7


def test_a_missing_place_is_blamed_on_the_tie_that_was_most_in_doubt():
    submaps = broken((0.001, 0), (1, 0))
    submaps.weigh(0, -3.0)
    assert submaps.odds[0, KNOCK] < 0.002 and submaps.odds[1, KNOCK] > 15


def test_a_submap_with_no_doubt_left_joins_the_one_before():
    submaps = broken((0.1, 0), (0.1, 0))
    submaps.weigh(1, 12.0)
    submaps.end_if_tied()
    assert submaps.present == 1 and len(submaps.ties) == 1


def test_after_two_carries_a_place_ties_only_the_way_since_the_second():
    submaps = broken((0, 100), (0, 100))
    assert submaps.cut_off_by(1).tolist() == [False, False, True]
    submaps.replace(1, Tie((0, 2), 3.0, "a place", HERE), np.zeros(2))
    assert submaps.doubts() == pytest.approx([0, 100 / 101, 0])


def test_a_knock_of_the_heading_grows_into_one_of_place():
    tie = Tie((0, 1), 0.0, "a break", HERE, np.diag([0, 0, 0.1]) ** 2)
    assert math.sqrt(tie.knock_covariance_at(np.array([5.0, 0, 0]))[1, 1]) == pytest.approx(0.5)


def test_a_view_with_no_points_rules_out_a_carry_but_not_a_knock():
    submaps = broken((0.5, 0.5))
    submaps.weigh(0, 6.0, knock_share=0.0)
    assert submaps.odds[0, KNOCK] == pytest.approx(0.5) and submaps.odds[0, ANYWHERE] < 0.002


def test_a_submap_is_placed_by_the_ties_that_lead_to_the_first_one():
    assert broken((5, 0), (0, 3), (0, 0)).anywhere_probabilities() == pytest.approx([0, 0, 3 / 4, 3 / 4])
