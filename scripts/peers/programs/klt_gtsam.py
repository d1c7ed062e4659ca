"""KLT tracks and the wheels' steps in one GTSAM bundle adjustment. It closes no loops."""

from collections import defaultdict
from itertools import pairwise

import cv2
import gtsam
import numpy as np
from gtsam.symbol_shorthand import B, C, K, L
from job import CAMERAS, FOLDER, IMAGES, SENSORS, hand_in, key_frames

CORNERS, SIGMA_PX, OUTLIER_PX, LEAST_PARALLAX_RAD = 150, 0.7, 2.0, 0.02
MATRIX, KEY_FRAMES = SENSORS["matrix"], key_frames(0.2, 0.1)
Sigmas = gtsam.noiseModel.Diagonal.Sigmas


def follow(before, after, pixels_uv, turn):
    """Where points went, starting from where the camera's turn takes them, and which came back again."""
    homography = MATRIX @ turn @ np.linalg.inv(MATRIX)
    options = {"winSize": (15, 15), "maxLevel": 3, "flags": cv2.OPTFLOW_USE_INITIAL_FLOW}
    guess_uv = cv2.perspectiveTransform(pixels_uv[None], homography)[0]
    moved_uv, found, _ = cv2.calcOpticalFlowPyrLK(before, after, pixels_uv, guess_uv, **options)
    back_uv, found_back, _ = cv2.calcOpticalFlowPyrLK(after, before, moved_uv, pixels_uv.copy(), **options)
    return moved_uv, (found & found_back).ravel().astype(bool) & (np.hypot(*(back_uv - pixels_uv).T) < 0.5)


def track():
    """For each track, its pixel by key frame."""
    mask = cv2.erode(cv2.imread(str(FOLDER / "mask.png"), 0), np.ones((15, 15)), borderValue=0)
    tracks, ids, pixels_uv, before = defaultdict(dict), np.zeros(0, int), np.zeros((0, 2), np.float32), None
    for frame, path in enumerate(IMAGES):
        image = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        if len(ids):
            turn = CAMERAS[frame, :3, :3].T @ CAMERAS[frame - 1, :3, :3]
            pixels_uv, kept = follow(before, image, pixels_uv, turn)
            u, v = pixels_uv.clip(0, np.subtract(mask.shape[::-1], 1)).astype(int).T
            ids, pixels_uv = ids[kept & (mask[v, u] > 0)], pixels_uv[kept & (mask[v, u] > 0)]
        before = image
        if frame not in KEY_FRAMES:
            continue
        free, spacing_px = mask.copy(), image.shape[1] // 32
        for pixel_uv in pixels_uv.astype(int).tolist():
            cv2.circle(free, pixel_uv, spacing_px, 0, -1)
        new_uv = cv2.goodFeaturesToTrack(image, max(CORNERS - len(ids), 1), 0.01, spacing_px, mask=free)
        if new_uv is not None:
            ids = np.append(ids, len(tracks) + np.arange(len(new_uv)))
            pixels_uv = np.vstack([pixels_uv, new_uv[:, 0]])
        for id_, pixel_uv in zip(ids.tolist(), pixels_uv.astype(float), strict=True):
            tracks[id_][frame] = pixel_uv
    return [views for views in tracks.values() if len(views) > 2]


def without_images():
    """The start, the wheels, the head and the lens. Wider noise stands in for their biases."""
    graph, values, sigma = gtsam.NonlinearFactorGraph(), gtsam.Values(), SENSORS
    bodies = [gtsam.Pose3(body) for body in SENSORS["world_from_body"]]
    graph.add(gtsam.PriorFactorPose3(B(0), bodies[0], Sigmas(np.full(6, 1e-5))))
    for first, second in pairwise(KEY_FRAMES):
        step = bodies[first].between(bodies[second])
        way_m, turn_rad = np.linalg.norm(step.translation()) + 1e-3, abs(step.rotation().yaw())
        yaw_rad = np.linalg.norm(
            [
                sigma["heading_noise_rad_per_sqrt_m"] * way_m**0.5,
                sigma["turn_noise_rad_per_sqrt_rad"] * turn_rad**0.5,
                3 * (sigma["turn_scale_sigma"] * turn_rad + sigma["drift_sigma_rad_per_m"] * way_m),
            ]
        )
        shift_m = sigma["distance_noise_m_per_sqrt_m"]
        sigmas = np.array([0.01, 0.01, yaw_rad / way_m**0.5, shift_m, shift_m, 0.03]) * way_m**0.5
        graph.add(gtsam.BetweenFactorPose3(B(first), B(second), step, Sigmas(sigmas)))
    aim_rad = np.hypot(sigma["encoder_sigma_rad"], sigma["mount_error_sigma_rad"])
    for frame in KEY_FRAMES:
        mount = gtsam.Pose3(SENSORS["body_from_camera"][frame])
        graph.add(gtsam.BetweenFactorPose3(B(frame), C(frame), mount, Sigmas(np.repeat([aim_rad, 0.002], 3))))
        values.insert(B(frame), bodies[frame])
        values.insert(C(frame), gtsam.Pose3(CAMERAS[frame]))
    (fx, _, cx), (_, fy, cy), _ = MATRIX
    lens_px = np.array([*[fx * sigma["focal_error_sigma"]] * 2, 0, *[sigma["centre_error_sigma_px"]] * 2])
    values.insert(K(0), gtsam.Cal3_S2(fx, fy, 0, cx, cy))
    graph.add(gtsam.PriorFactorCal3_S2(K(0), values.atCal3_S2(K(0)), Sigmas(lens_px + 1e-3)))
    return graph, values


def triangulate(views, cameras, matrix, gate_px):
    poses, pixels_uv = np.array([cameras[frame] for frame in views]), np.array(list(views.values()))
    rays = np.einsum(
        "nij,nj->ni", poses[:, :3, :3], np.insert(pixels_uv, 2, 1, axis=1) @ np.linalg.inv(matrix).T
    )
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    if rays[0] @ rays[-1] > np.cos(LEAST_PARALLAX_RAD):
        return None
    across = np.eye(3) - rays[:, :, None] * rays[:, None]
    point_m = np.linalg.solve(across.sum(axis=0), np.einsum("nij,nj->i", across, poses[:, :3, 3]))
    seen = np.einsum("nji,nj->ni", poses[:, :3, :3], point_m - poses[:, :3, 3]) @ matrix.T
    misses_px = np.hypot(*(seen[:, :2] / seen[:, 2:] - pixels_uv).T)
    return point_m if seen[:, 2].min() > 0.2 and misses_px.max() < gate_px else None


def adjust(tracks):
    """Three times over, each time with the tracks that fit the last cameras, by a stricter gate."""
    others, solved = without_images()
    loss = gtsam.noiseModel.Robust.Create(
        gtsam.noiseModel.mEstimator.Cauchy(2.0), Sigmas(np.full(2, SIGMA_PX))
    )
    parameters = gtsam.LevenbergMarquardtParams()
    parameters.setMaxIterations(15)
    parameters.setRelativeErrorTol(1e-3)
    for gate_px in OUTLIER_PX * np.array([10, 3, 1]):
        graph, values = gtsam.NonlinearFactorGraph(others), gtsam.Values(solved)
        cameras = {frame: solved.atPose3(C(frame)).matrix() for frame in KEY_FRAMES}
        for number, views in enumerate(tracks):
            if values.exists(L(number)):
                values.erase(L(number))
            if (point_m := triangulate(views, cameras, solved.atCal3_S2(K(0)).K(), gate_px)) is not None:
                values.insert(L(number), point_m)
                graph.add(gtsam.PriorFactorPoint3(L(number), point_m, Sigmas(np.full(3, 100.0))))
                for frame, pixel_uv in views.items():
                    graph.add(gtsam.GeneralSFMFactor2Cal3_S2(pixel_uv, loss, C(frame), L(number), K(0)))
        solved = gtsam.LevenbergMarquardtOptimizer(graph, values, parameters).optimize()
    return {frame: solved.atPose3(C(frame)).translation() for frame in KEY_FRAMES}


cv2.setNumThreads(1)
hand_in(adjust(track()), len(KEY_FRAMES))
