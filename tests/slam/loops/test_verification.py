import numpy as np

from gazeslam.slam.loops.verification import JointVerifier, Proposals


def verify(residuals_px, drift_px, rival_score=0.0, is_trusted=True):
    """Loop closures that share one unknown shift of sigma `drift_px`."""
    count = len(residuals_px)
    covariance = drift_px**2 * np.kron(np.ones((count, count)), np.eye(2)) + 0.2 * np.eye(2 * count)
    scores, rivals, closes = np.full(count, 0.97), np.full(count, rival_score), np.ones(count, bool)
    proposals = Proposals(
        None,
        None,
        None,
        scores,
        rivals,
        closes,
        np.array(residuals_px, float),
        covariance,
        np.full(count, is_trusted),
    )
    return JointVerifier().verify(proposals).tolist()


def test_one_or_two_landmarks_cannot_close_a_loop_after_drift():
    assert verify([(9, 3)], drift_px=10) == [False]
    assert verify([(9, 3), (9, 3)], drift_px=10) == [False, False]


def test_three_that_agree_can_and_the_one_that_does_not_is_left_out():
    assert verify([(9, 3), (9.3, 2.8), (-4, 6), (8.8, 3.1)], drift_px=10) == [True, True, False, True]


def test_one_is_enough_where_there_is_no_room_for_another_point():
    assert verify([(0.5, 0.2)], drift_px=0.5) == [True]
    assert verify([(6, 0)], drift_px=0.5) == [False]


def test_a_repeating_pattern_closes_nothing():
    assert not any(verify([(9, 3)] * 4, drift_px=10, rival_score=0.93))


def test_a_doubted_landmark_bears_witness_but_closes_nothing():
    assert verify([(9, 3)] * 3, drift_px=10, is_trusted=[True, False, False]) == [True, False, False]
