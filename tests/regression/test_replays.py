import gazeslam


def test_a_cars_images_beat_its_odometry(shared_data):
    metrics = gazeslam.replay(shared_data("kitti07")).metrics
    assert metrics["ate_rmse_m"] < 0.85 * metrics["odometry_ate_rmse_m"]
    assert metrics["heading_rmse_rad"] <= metrics["odometry_heading_rmse_rad"] / 2
    assert (
        abs(metrics["calibration"]["odometry_scale"]["value"] - 1.02) < 0.012 and metrics["nees_per_dof"] < 3
    )


def test_a_walkers_images_beat_the_odometry_and_the_covariance_is_honest(shared_data):
    metrics = gazeslam.replay(shared_data("hololens")).metrics
    assert metrics["ate_rmse_m"] < metrics["odometry_ate_rmse_m"] and metrics["nees_per_dof"] < 3
