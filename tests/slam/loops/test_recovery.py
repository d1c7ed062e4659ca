import gazeslam


def test_a_loop_closes_by_appearance_after_drift_far_beyond_the_search_gate():
    blind_for_most_of_a_lap = {
        "events": [{"kind": "blind", "at_s": 12, "duration_s": 33}],
        "odometry.heading_noise_rad_per_sqrt_m": 0.04,
        "odometry.turn_noise_rad_per_sqrt_rad": 0.05,
    }
    metrics = gazeslam.run("lights-out", 1001, settings=blind_for_most_of_a_lap, frames=620).metrics
    assert metrics["ate_max_m"] > 1.0
    assert metrics["final_error_m"] < 0.1
    assert metrics["loop_closures"] > 5
    assert metrics["false_loop_closures"] == 0
