import gazeslam


def test_real_images_halve_the_heading_error_of_the_odometry(shared_data):
    metrics = gazeslam.replay(shared_data("kitti07")).metrics
    assert metrics["heading_rmse_rad"] <= metrics["odometry_heading_rmse_rad"] / 2
