import numpy as np
import pytest

from gazeslam.results.paths import Paths
from gazeslam.scores.poses import lost_spans, pose_metrics


def straight(count=101, **changes):
    truth = np.column_stack([np.arange(count) / 16, np.zeros((count, 2))])
    fields = {
        "times_s": np.arange(count) / 10,
        "truth": truth,
        "odometry": truth,
        "estimate": truth,
        "covariance": np.tile(np.eye(3), (count, 1, 1)),
        "lost": np.zeros(count, bool),
    }
    return Paths(**fields | changes)


def test_a_constant_offset_is_not_aligned_away():
    metrics = pose_metrics(straight(estimate=straight().truth + np.array([0.3, 0.4, 0])))
    assert (metrics["ate_rmse_m"], metrics["final_error_m"]) == pytest.approx((0.5, 0.5))
    assert metrics["rpe_rmse_m"] == pytest.approx(0)
    assert metrics["odometry_ate_rmse_m"] == 0


def test_rpe_is_the_error_per_metre():
    assert pose_metrics(straight(estimate=straight().truth * 1.02))["rpe_rmse_m"] == pytest.approx(0.02)


def test_heading_errors_wrap():
    truth, estimate = straight().truth, straight().truth
    truth[:, 2], estimate[:, 2] = np.pi - 0.01, -np.pi + 0.01
    metrics = pose_metrics(straight(truth=truth, estimate=estimate))
    assert metrics["heading_rmse_rad"] == pytest.approx(0.02)
    assert metrics["nees_per_dof"] == pytest.approx(0.02**2 / 3)


@pytest.mark.parametrize(("claimed", "nees"), [(1, 1), (0.25, 4)])
def test_nees_measures_overconfidence(claimed, nees):
    covariance = np.array([[4, 3, 0.1], [3, 4, 0], [0.1, 0, 0.02]]) * 1e-3
    errors = np.random.default_rng(0).multivariate_normal(np.zeros(3), covariance, 5000)
    claims = np.tile(claimed * covariance, (5000, 1, 1))
    claims[0] = 0  # as at the start of every run
    paths = straight(5000, estimate=straight(5000).truth + errors, covariance=claims)
    assert pose_metrics(paths)["nees_per_dof"] == pytest.approx(nees, rel=0.05)


def test_frames_without_truth_and_lost_frames_are_counted_but_not_scored():
    truth, estimate, lost = straight().truth, straight().truth, np.zeros(101, bool)
    truth[90:], estimate[10:20], lost[10:20] = np.nan, 50, True
    paths = straight(truth=truth, estimate=estimate, lost=lost)
    metrics = pose_metrics(paths)
    assert (metrics["ate_rmse_m"], metrics["scored_frames"], metrics["lost_frames"]) == (0, 80, 10)
    assert lost_spans(paths) == [[10, 20]]


def test_without_truth_there_is_no_error_rather_than_none_at_all():
    metrics = pose_metrics(straight(truth=np.full((101, 3), np.nan)))
    assert metrics["ate_rmse_m"] is metrics["nees_per_dof"] is metrics["rpe_rmse_m"] is None
    assert metrics["travel_m"] == pytest.approx(6.25)


def test_being_carried_is_neither_travel_nor_relative_error():
    truth = straight().truth
    truth[50:, 1] += 8
    metrics = pose_metrics(straight(truth=truth))
    assert metrics["travel_m"] == pytest.approx(6.25)
    assert metrics["rpe_rmse_m"] == pytest.approx(0)
    assert metrics["final_error_m"] == 8
