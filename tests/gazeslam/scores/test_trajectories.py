import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import gazeslam
from gazeslam.formats.trajectory import Trajectory
from gazeslam.formats.trajectory_files import write_tum

TIMES_S = np.arange(201) / 10
CURVE = np.column_stack([np.cos(TIMES_S / 3), np.sin(TIMES_S / 2), TIMES_S / 10])


def save(path, poses, times_s=TIMES_S):
    write_tum(path, Trajectory.from_planar(times_s, poses))
    return path


# What evo 1.38.1 gives: matched; APE unaligned, SE(3) and Sim(3); scale; RPE.
@pytest.mark.parametrize(
    ("estimate", "expected"),
    [
        ("freiburg1_xyz-rgbdslam", (785, 0.020079, 0.013470, 0.013389, 1.008001, 0.005764)),
        ("freiburg1_xyz-rgbdslam_drift", (785, 0.134185, 0.013470, 0.013389, 1.008001, 0.005764)),
        ("freiburg1_xyz-ORB_kf_mono", (32, 2.025142, 0.024302, 0.009755, 1.105622, 0.025266)),
        ("fr2_desk_ORB", (2174, 3.173994, 0.008119, 0.006123, 0.996970, 0.003490)),
        ("fr2_desk_ORB_kf_mono", (118, 2.373883, 0.939049, 0.007729, 2.228022, 0.136726)),
    ],
)
def test_scores_agree_with_evo(shared_data, estimate, expected):
    folder = shared_data("trajectories")
    truth = folder / ("fr2_desk_groundtruth.txt" if "desk" in estimate else "freiburg1_xyz-groundtruth.txt")
    none, se3, sim3 = (
        gazeslam.score(truth, folder / f"{estimate}.txt", kind) for kind in ("none", "se3", "sim3")
    )
    errors_m = [scores["ate_rmse_m"] for scores in (none, se3, sim3)]
    assert (none["matched"], *errors_m, sim3["scale"], se3["rpe_rmse_m"]) == pytest.approx(expected, abs=1e-6)


def test_rotation_errors_agree_with_evo(shared_data):
    metrics, sync, files = map(
        pytest.importorskip, ("evo.core.metrics", "evo.core.sync", "evo.tools.file_interface")
    )
    paths = [
        shared_data("trajectories") / f"freiburg1_xyz-{name}.txt" for name in ("groundtruth", "rgbdslam")
    ]
    truth, estimate = sync.associate_trajectories(*map(files.read_tum_trajectory_file, paths))
    estimate.align(truth)
    ours = gazeslam.score(*paths, "se3")
    for kind, name in ((metrics.APE, "rotation_rmse_rad"), (metrics.RPE, "rpe_rotation_rmse_rad")):
        metric = kind(metrics.PoseRelation.rotation_angle_rad)
        metric.process_data((truth, estimate))
        assert ours[name] == pytest.approx(metric.get_statistic(metrics.StatisticsType.rmse), abs=1e-6)


@pytest.mark.parametrize(("kind", "scale"), [("se2", 1), ("se3", 1), ("sim3", 0.4)])
def test_alignment_undoes_a_change_of_frame(tmp_path, kind, scale):
    turned = Rotation.from_euler("z", 2.5).apply(CURVE * (scale, scale, 0)) + np.outer(CURVE[:, 2], (0, 0, 1))
    scores = gazeslam.score(
        save(tmp_path / "a", CURVE), save(tmp_path / "b", turned + np.array([4, -3, 2.5])), kind
    )
    assert (scores["ate_rmse_m"], scores["rotation_rmse_rad"]) == pytest.approx((0, 0), abs=1e-9)
    assert scores["scale"] == pytest.approx(1 / scale)


def test_relative_errors_after_a_change_of_scale_agree_with_evo(tmp_path):
    metrics, files = map(pytest.importorskip, ("evo.core.metrics", "evo.tools.file_interface"))
    noisy = CURVE * (0.3, 0.3, 1) + np.random.default_rng(0).normal(0, 0.002, CURVE.shape)
    paths = save(tmp_path / "a", CURVE), save(tmp_path / "b", noisy)
    truth, estimate = map(files.read_tum_trajectory_file, paths)
    estimate.align(truth, correct_scale=True)
    metric = metrics.RPE(metrics.PoseRelation.translation_part)
    metric.process_data((truth, estimate))
    expected = metric.get_statistic(metrics.StatisticsType.rmse)
    assert gazeslam.score(*paths, "sim3")["rpe_rmse_m"] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(("vertical", "bend"), [("y", 1), ("y", 0.001), ("z", 1), ("z", 0.001)])
def test_se2_turns_about_the_vertical_of_a_kitti_file(tmp_path, vertical, bend):
    path = np.column_stack([TIMES_S, bend * np.sin(TIMES_S), TIMES_S / 50])  # ahead, across, and up a slope
    positions_m = path[:, [1, 2, 0]] if vertical == "y" else path
    rotations = Rotation.from_euler(vertical, bend * np.cos(TIMES_S)[:, None]).as_matrix()
    poses = np.concatenate([rotations, positions_m[..., None]], axis=2)
    np.savetxt(tmp_path / "a", poses.reshape(-1, 12))
    np.savetxt(tmp_path / "b", (Rotation.from_euler(vertical, 0.4).as_matrix() @ poses).reshape(-1, 12))
    assert gazeslam.score(tmp_path / "a", tmp_path / "b", "se2")["ate_rmse_m"] < 1e-9


def test_alignment_never_mirrors(tmp_path):
    scores = gazeslam.score(save(tmp_path / "a", CURVE), save(tmp_path / "b", CURVE * (1, -1, 1)), "se2")
    assert scores["ate_rmse_m"] > 0.5


@pytest.mark.parametrize(("speed", "kind"), [(1, "se3"), (0, "se2"), (0, "sim3")])
def test_a_straight_or_motionless_path_is_reported_as_degenerate(cli, tmp_path, speed, kind):
    line = np.outer(TIMES_S * speed, (1, 0, 0))
    done = cli("score", save(tmp_path / "a", line), save(tmp_path / "b", line + 1), "--align", kind, "--json")
    assert done.json["alignment_degenerate"] and done.json["rotation_rmse_rad"] is None
    assert done.json["ate_rmse_m"] == pytest.approx(0, abs=1e-9) and "straight or motionless" in done.err


@pytest.mark.parametrize(
    ("rows", "coverage"), [(np.r_[0:201:5], 1), (np.r_[:51], 0.25), (np.r_[:21, 180:201], 0.2)]
)
def test_losing_track_shows_in_the_coverage(cli, tmp_path, rows, coverage):
    done = cli(
        "score", save(tmp_path / "a", CURVE), save(tmp_path / "b", CURVE[rows], TIMES_S[rows]), "--json"
    )
    assert done.json["coverage"] == pytest.approx(coverage)
    assert ("covers" in done.err) == (coverage < 1)


def test_different_clocks_show_both_ranges_and_can_be_joined(cli, tmp_path):
    files = save(tmp_path / "a", CURVE), save(tmp_path / "b", CURVE, TIMES_S + 100)
    done = cli("score", *files)
    assert done.status == 2 and "0.000 to 20.000 s" in done.err and "100.000 to 120.000 s" in done.err
    assert cli("score", *files, "--time-offset", "-100", "--json").json["matched"] == 201


def test_kitti_files_match_by_row_or_by_their_times(cli, tmp_path):
    rows = [f"1 0 0 {x} 0 1 0 0 0 0 1 0\n" for x in range(5)]
    (tmp_path / "all").write_text("".join(rows))
    (tmp_path / "some").write_text("".join(rows[1:]))
    (tmp_path / "times").write_text("0\n0.1\n0.2\n0.3\n0.4\n")
    save(tmp_path / "tum", np.array([[2.5, 0, 0], [3.5, 0, 0]]), TIMES_S[2:4])
    assert cli("score", "all", "all", "--json").json["matched"] == 5
    assert "all has 5 poses and some has 4" in cli("score", "all", "some").err
    assert "--times" in cli("score", "all", "tum").err
    assert cli("score", "all", "tum", "--times", "times", "--json").json["ate_rmse_m"] == 0.5


def test_scoring_and_replay_need_no_simulator(tmp_path):
    path = save(tmp_path / "a", CURVE)
    code = (
        f"import sys, gazeslam; gazeslam.score({str(path)!r}, {str(path)!r});"
        "assert not {'scipy', 'numba', 'cv2', 'evo'} & set(sys.modules);"
        "gazeslam.replay; assert 'pybullet' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
