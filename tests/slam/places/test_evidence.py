import numpy as np

from gazeslam.slam.places.evidence import Evidence, Hypothesis
from gazeslam.slam.places.fixes import Fix, Likeness, on_one_object


def fix(found=0, missing=0):
    return Fix(np.zeros(3), np.eye(3), 0, 0.0, np.arange(found), None, np.arange(missing), Likeness())


def picture(log_odds, x_m):
    return Evidence(fix(found=1), log_odds, np.array([[x_m, 0.0, 1.0]]))


def test_the_whole_floor_is_one_object():
    points_m = np.array([[0, 0, 0.02], [5, 0, -0.03], [5.5, 0, 1.0], [9, 0, 1.0]])
    assert on_one_object(points_m, points_m).sum(axis=1).tolist() == [2, 3, 2, 1]


def test_a_view_counts_once_however_long_the_robot_looks_at_it():
    hypothesis = Hypothesis(picture(4.0, 0), 20.0)
    for _ in range(10):
        hypothesis.take(picture(4.0, 0), 0.3)
    assert hypothesis.log_odds == 4.0
    hypothesis.take(picture(4.0, 3), 0.3)
    assert hypothesis.log_odds == 6.0


def test_no_number_of_views_proves_a_place_against_its_twin_and_a_few_still_refute_it():
    hypothesis = Hypothesis(picture(8.0, 0), 11.0)
    for view in range(1, 30):
        hypothesis.take(picture(8.0, 2 * view), 1.0)
    assert hypothesis.log_odds == 11.0
    for view in range(30, 34):
        hypothesis.take(picture(-8.0, 2 * view), 1.0)
    assert hypothesis.log_odds < 0


def test_a_fix_is_firm_by_the_points_that_it_found_or_should_have():
    assert fix().firmness == 0 and fix(found=3).firmness == 1 and fix(missing=12).firmness == 1
    assert 0 < fix(found=1, missing=1).firmness < 0.5
