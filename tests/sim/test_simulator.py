import gc
import subprocess
import sys
from itertools import count
from pathlib import Path

import numpy as np
import psutil
import pytest

from gazeslam.sim.events import Carry
from gazeslam.sim.simulator import Simulator
from gazeslam.slam.base.camera import HeadAngles
from gazeslam.slam.base.geometry import between, invert
from gazeslam.slam.base.sensors import Box, Command, Wheels

PERFECT_ODOMETRY = {
    "odometry": dict.fromkeys(
        (
            "scale_sigma", "turn_scale_sigma", "drift_sigma_rad_per_m", "distance_noise_m_per_sqrt_m",
            "heading_noise_rad_per_sqrt_m", "turn_noise_rad_per_sqrt_rad",
        ),
        0,
    )
}  # fmt: skip


def run(simulator, frames=None, command=lambda index: Command()):
    """(frame, truth) pairs."""
    pairs = [(simulator.first_frame(), simulator.truth)]
    for index in count() if frames is None else range(frames):
        if (frame := simulator.step(command(index))) is None:
            break
        pairs.append((frame, simulator.truth))
    return pairs


def look_about(index):
    return Command(HeadAngles(np.sin(index / 3), 0.3 * np.cos(index / 5)))


def test_one_seed_gives_the_same_run_twice_and_another_seed_does_not(simulate):
    first, again, other = (run(simulate({"seed": seed, "ranges": {}}), 15, look_about) for seed in (3, 3, 4))
    for (frame, _), (same, _), (different, _) in zip(first[1:], again[1:], other[1:], strict=True):
        for channel in ("image", "odometry_pose", "head", "ranges_m"):
            np.testing.assert_array_equal(getattr(frame, channel), getattr(same, channel))
            assert not np.array_equal(getattr(frame, channel), getattr(different, channel))


def test_the_path_and_odometry_do_not_depend_on_gaze_or_on_the_camera(simulate):
    simulator = simulate(images=False)
    still, looking = run(simulator), run(simulate(ideal_sightings=5), command=look_about)
    assert len(still) == simulator.frame_count
    for (frame, truth), (other_frame, other_truth) in zip(still, looking, strict=True):
        np.testing.assert_array_equal(truth.pose, other_truth.pose)
        np.testing.assert_array_equal(frame.odometry_pose, other_frame.odometry_pose)
    np.testing.assert_allclose(still[-1][1].pose, (4.5, 3.5, np.pi / 2), atol=0.02)


def test_world_seed_keeps_the_building_while_the_noise_changes(simulate):
    first, second = (simulate({"seed": seed, "world.seed": 7}) for seed in (0, 1))
    difference = first.first_frame().image.astype(float) - second.first_frame().image
    assert difference.std() == pytest.approx(2 * np.sqrt(2), rel=0.05)


def test_the_head_obeys_its_speed_and_limits_and_reports_with_noise(simulate):
    pairs = run(simulate(images=False), 100, lambda _: Command(HeadAngles(9.0, -9.0)))
    true, reported = (
        np.array([truth.head for _, truth in pairs]),
        np.array([frame.head for frame, _ in pairs]),
    )
    assert abs(np.diff(true, axis=0)).max() == pytest.approx(0.15)
    np.testing.assert_allclose(true[-1], (2.9, -0.6))
    assert (reported - true).std() == pytest.approx(0.001, rel=0.2)


def test_surface_points_of_a_past_frame_project_back_onto_their_pixels(simulate):
    simulator = simulate(images=False)
    frame, truth = run(simulator, 30, look_about)[12]
    pixels_uv = np.random.default_rng(0).uniform(0, (159, 119), (200, 2))
    points_m, movers = simulator.surface_points(frame.time_s, pixels_uv)
    in_camera = points_m @ invert(truth.world_from_camera)[:3, :3].T + invert(truth.world_from_camera)[:3, 3]
    np.testing.assert_allclose(simulator.settings.camera.project(in_camera), pixels_uv, atol=1e-6)
    assert not movers.any()
    assert (points_m > (0.059, 0.059, -1e-4)).all() and (points_m < (5.941, 4.941, 2.601)).all()


def test_driving_into_a_wall_stops_the_robot_and_counts_once(simulate):
    simulator = simulate({"world.furnishing": 0}, images=False)
    pairs = run(simulator, 160, lambda _: Command(wheels=Wheels(0.5, 0.0)))
    assert len(pairs) > simulator.frame_count
    assert simulator.truth.pose[0] == pytest.approx(6 - 0.06 - 0.2, abs=0.01)
    assert simulator.truth.collisions == 1


def test_ranges_measure_walls_and_obstacles_once_they_appear(simulate):
    obstacle = {"kind": "obstacle", "at_s": 0.5, "at": [1.5, 3.3]}
    ring = {"beams": 4, "noise_sigma_m": 0, "dropout_probability": 0}
    simulator = simulate({"world.furnishing": 0, "ranges": ring, "events": [obstacle]}, images=False)
    pairs = run(simulator, 5, lambda _: Command(wheels=Wheels()))
    np.testing.assert_allclose(pairs[4][0].ranges_m, (np.inf, 3.44, 1.44, 1.44), atol=0.003)
    np.testing.assert_allclose(pairs[5][0].ranges_m, (np.inf, 1.5, 1.44, 1.44), atol=0.003)


def test_an_obstacle_waits_until_the_robot_has_left_its_place(simulate):
    simulator = simulate({"events": [{"kind": "obstacle", "at": [1.5, 1.5]}]}, images=False)
    before = len(simulator.solids)
    run(simulator, 25)
    assert (len(simulator.solids), simulator.truth.collisions) == (before + 1, 0)


def test_slip_and_bumps_fool_the_odometry_but_the_route_is_still_driven(simulate):
    slip = {"kind": "slip", "at_s": 1, "duration_s": 1, "left": 0.5, "right": 0.5}
    bump = {"kind": "bump", "at_s": 4, "shift": [0, 0.1, 0.2]}
    pairs = run(simulate(PERFECT_ODOMETRY | {"events": [slip, bump]}, images=False))
    assert pairs[30][0].odometry_pose[0] - pairs[30][1].pose[0] == pytest.approx(0.25, abs=0.02)
    (frame, truth), (next_frame, next_truth) = pairs[39:41]
    unseen = between(truth.pose, next_truth.pose) - between(frame.odometry_pose, next_frame.odometry_pose)
    np.testing.assert_allclose(unseen, (0, 0.1, 0.2), atol=0.002)
    np.testing.assert_allclose(pairs[-1][1].pose[:2], (4.5, 3.5), atol=0.07)


def test_a_carried_robot_is_blind_feels_nothing_and_resumes_its_route(simulate):
    simulator = simulate(PERFECT_ODOMETRY)
    before = run(simulator, 10)[-1][0]
    simulator.stage(Carry(to=(4.5, 2.6, np.pi / 2), duration_s=0.5))
    frames = [frame for frame, _ in run(simulator)[1:]]
    assert [frame.image.mean() < 10 for frame in frames[:6]] == [True] * 5 + [False]
    np.testing.assert_allclose(frames[4].odometry_pose, before.odometry_pose, atol=0.06)
    assert len(frames) < 35
    np.testing.assert_allclose(simulator.truth.pose[:2], (4.5, 3.5), atol=0.07)


def test_a_robot_carried_with_its_lens_open_sees_the_new_place_while_its_wheels_spin(simulate):
    simulator = simulate(PERFECT_ODOMETRY)
    before = run(simulator, 12)[-1][0]
    simulator.stage(Carry(to=(4.5, 2.6, np.pi / 2), duration_s=1, cover="none", wheels_spin=True))
    frames, truths = zip(*run(simulator, 12)[1:], strict=True)
    assert min(frame.image.std() for frame in frames) > 10
    assert frames[9].odometry_pose[0] - before.odometry_pose[0] == pytest.approx(0.5, abs=0.05)
    np.testing.assert_allclose([truth.pose[:2] for truth in truths[:10]], [(4.5, 2.6)] * 10, atol=0.03)
    heights_m = [truth.world_from_camera[2, 3] for truth in truths]
    assert heights_m[0] - heights_m[10] == pytest.approx(0.15, abs=0.01)


@pytest.mark.parametrize("cover", ["grey", "lit"])
def test_a_covered_lens_may_be_bright_and_shows_no_edge(cover, simulate):
    blind = {"kind": "blind", "at_s": 0.2, "duration_s": 1, "cover": cover}
    image = run(simulate({"events": [blind], "camera.noise_sigma_grey": 0}), 4)[-1][0].image.astype(int)
    assert image.mean() > 40 and np.abs(np.diff(image, axis=1)).max() <= 3


def test_a_knock_may_take_several_frames_and_a_slip_may_be_total(simulate):
    bump = {"kind": "bump", "at_s": 1, "shift": [0, 0, 0.3], "duration_s": 0.3}
    slip = {"kind": "slip", "at_s": 3, "duration_s": 0.5, "left": 1, "right": 1}
    pairs = run(simulate(PERFECT_ODOMETRY | {"events": [bump, slip]}, images=False))
    unseen_rad = np.diff([truth.pose[2] - frame.odometry_pose[2] for frame, truth in pairs])
    np.testing.assert_allclose(unseen_rad[8:13], [0, 0.1, 0.1, 0.1, 0], atol=0.03)
    (frame, truth), (later_frame, later_truth) = pairs[31], pairs[35]
    assert between(truth.pose, later_truth.pose)[0] < 0.01
    assert between(frame.odometry_pose, later_frame.odometry_pose)[0] > 0.15


def test_light_changes_the_picture_and_the_gain_follows(simulate, renderer_name):
    light = {"kind": "light", "at_s": 0.2, "level": 0.5, "colour": [1, 1, 0.5]}
    simulator = simulate({"camera.renderer": renderer_name, "events": [light]})
    means = [
        frame.image.mean(axis=(0, 1)) for frame, _ in run(simulator, 12, lambda _: Command(wheels=Wheels()))
    ]
    np.testing.assert_allclose(means[2] / means[1], (0.55, 0.55, 0.28), atol=0.05)
    assert means[-1][0] > 1.3 * means[2][0]


def test_a_close_up_is_the_asked_box_of_the_frame_just_seen(simulate):
    simulator = simulate({"camera.noise_sigma_grey": 0})
    seen = run(simulator, 5)[-1][0]
    (close_up,) = simulator.step(Command(close_ups=(Box(100, 30, 170, 80),))).close_ups
    assert (close_up.time_s, close_up.box, close_up.image_rgb.shape) == (
        seen.time_s,
        (100, 30, 160, 80),
        (200, 240, 3),
    )
    shrunk = close_up.image_rgb.reshape(50, 4, 60, 4, 3).mean(axis=(1, 3))
    errors = [abs(shrunk - seen.image[30:80, left : left + 60]).mean() for left in (100, 99)]
    assert errors[0] < 0.7 * errors[1]
    corner_ray = close_up.camera.rays(np.array([-0.5, -0.5]))
    np.testing.assert_allclose(simulator.settings.camera.project(corner_ray), (99.5, 29.5))


def test_latency_and_calibration_error_move_the_true_camera_only(simulate):
    prompt, late = (run(simulate({"camera.latency_s": s}, images=False), 20) for s in (0, 0.15))
    np.testing.assert_array_equal(prompt[20][1].pose, late[20][1].pose)
    between_m = (prompt[18][1].world_from_camera + prompt[19][1].world_from_camera) / 2
    np.testing.assert_allclose(late[20][1].world_from_camera, between_m, atol=1e-6)
    errors = {"camera.focal_error_sigma": 0.01, "camera.mount_error_sigma_rad": 0.01}
    askew = simulate(errors, images=False)
    assert 0 < abs(askew.lens.fx / askew.settings.camera.intrinsics[0] - 1) < 0.04
    assert 1e-3 < abs(askew.truth.world_from_camera - prompt[0][1].world_from_camera).max() < 0.04


def test_memory_stays_flat_over_many_worlds(small_room, renderer_name):
    sizes_mb = []
    for _ in range(8):
        with Simulator(small_room({"camera.renderer": renderer_name})) as simulator:
            simulator.step(Command())
        gc.collect()
        sizes_mb.append(psutil.Process().memory_info().rss / 1e6)
    assert sizes_mb[-1] - sizes_mb[2] < 12


def test_loading_needs_no_pybullet_and_simulating_prints_nothing():
    code = """
import logging, sys
logging.disable()
from gazeslam.scenarios.loader import load_scenario
scenario = load_scenario("apartment")
assert not {"pybullet", "numba", "cv2"} & set(sys.modules)
from gazeslam.sim.simulator import Simulator
Simulator(scenario, images=False).close()
"""
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=Path(__file__).parents[2]
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
