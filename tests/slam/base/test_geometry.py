import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gazeslam.slam.base.camera import Camera, HeadAngles
from gazeslam.slam.base.geometry import between, compose, flatten, invert, lift, to_body, to_world, wrap_rad

quick = settings(max_examples=50, derandomize=True, deadline=None)
angles = st.one_of(st.floats(-7, 7), st.sampled_from([np.pi, -np.pi, 0.0]))
poses = st.tuples(st.floats(-50, 50), st.floats(-50, 50), angles).map(np.array)


def assert_same_pose(pose, other):
    np.testing.assert_allclose([*(pose - other)[:2], wrap_rad(pose[2] - other[2])], 0, atol=1e-9)


@quick
@given(poses, poses)
def test_between_undoes_compose(start, step):
    assert_same_pose(between(start, compose(start, step)), step)


@quick
@given(poses, poses)
def test_planar_poses_compose_as_their_matrices_do(first, second):
    assert_same_pose(flatten(lift(first) @ lift(second)), compose(first, second))
    np.testing.assert_allclose(invert(lift(first)) @ lift(first), np.eye(4), atol=1e-9)


@quick
@given(poses, poses)
def test_points_go_between_frames_and_back(pose, other):
    point_world_m = to_world(pose, other[None, :2])
    np.testing.assert_allclose(point_world_m[0], compose(pose, other)[:2], atol=1e-9)
    np.testing.assert_allclose(to_body(pose, point_world_m)[0], other[:2], atol=1e-9)


def test_the_head_pans_left_and_tilts_up():
    camera = Camera()
    axis = camera.body_from_camera(HeadAngles(np.pi / 2, 0.3))[:3, 2]
    np.testing.assert_allclose(axis, [0, np.cos(0.3), np.sin(0.3)], atol=1e-12)


def test_a_point_up_and_to_the_left_is_seen_up_and_to_the_left():
    camera = Camera()
    point_camera_m = (invert(camera.body_from_camera(HeadAngles())) @ [2.0, 0.5, 1.4, 1.0])[:3]
    pixel_uv = camera.project(point_camera_m)
    np.testing.assert_allclose(pixel_uv, np.array([159.5, 119.5]) - camera.intrinsics[0] / 4)
    np.testing.assert_allclose(camera.rays(pixel_uv) * 2, point_camera_m)
