"""A whole estimator.

gazeslam run office --set slam.estimator=scripts/examples/my_estimator.py:DeadReckoning
"""

import numpy as np

import gazeslam


class DeadReckoning:
    """Trusts the odometry, and grows a covariance from the white noise in its datasheet alone."""

    def __init__(self, odometry: gazeslam.OdometryDatasheet) -> None:
        sigmas = [odometry.distance_noise_m_per_sqrt_m] * 2 + [odometry.heading_noise_rad_per_sqrt_m]
        self.noise_per_m = np.diag(np.square(sigmas))
        self.last: gazeslam.Estimate | None = None

    def step(self, frame: gazeslam.Frame) -> gazeslam.Estimate:
        covariance = np.zeros((3, 3))
        if self.last:
            x_m, y_m, _ = frame.odometry_pose - self.last.pose
            lever = np.array([[1, 0, -y_m], [0, 1, x_m], [0, 0, 1]])
            covariance = lever @ self.last.covariance @ lever.T + self.noise_per_m * np.hypot(x_m, y_m)
        self.last = gazeslam.Estimate(frame.odometry_pose, covariance)
        return self.last
