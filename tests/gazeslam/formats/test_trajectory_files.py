import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from gazeslam.base.errors import InputError
from gazeslam.formats.series import Series
from gazeslam.formats.trajectory import Trajectory
from gazeslam.formats.trajectory_files import read_trajectory, write_tum

ROTATION = Rotation.from_quat([0.1, -0.5, 0.5, 0.7])
KITTI_ROW = " ".join(map(str, np.column_stack([ROTATION.as_matrix(), (1, 2, 3)]).ravel()))
EUROC_HEADER = (
    "#timestamp, p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], q_RS_y [], q_RS_z []\n"
)


def planar_path(count=2000):
    random = np.random.default_rng(0)
    poses = random.uniform(-np.pi, np.pi, (count, 3)) * 10.0 ** random.integers(-6, 1, (count, 1))
    return 1.7e9 + np.cumsum(random.uniform(0.01, 1, count)), poses


@pytest.mark.parametrize(
    ("text", "time_s"),
    [
        ("1403636580.5 1 2 3 0.1 -0.5 0.5 0.7 \n", 1403636580.5),
        ("1403636580.5,1,2,3,0.1,-0.5,0.5,0.7\n", 1403636580.5),
        ("# time x y z qw qx qy qz\n7 1 2 3 0.7 0.1 -0.5 0.5\n", 7),
        ("1403636580500000000 1 2 3 0.1 -0.5 0.5 0.7\n", 1403636580.5),
        (EUROC_HEADER + "1403636580500000000,1,2,3,0.7,0.1,-0.5,0.5\n", 1403636580.5),
        ("1403636580500000000,1,2,3,0.7,0.1,-0.5,0.5\n", 1403636580.5),
        ("1403636580500000000,1,2,3,0.7,0.1,-0.5,0.5,0,0,0,\n", 1403636580.5),
        ("1403636580500000000,1,2,3,0.7,0.1,-0.5,0.5" + ",0" * 9, 1403636580.5),
        (KITTI_ROW, 0),
    ],
)
def test_each_format_gives_the_same_pose(tmp_path, text, time_s):
    (tmp_path / "poses").write_text(text)
    trajectory = read_trajectory(tmp_path / "poses")
    assert trajectory.times_s == pytest.approx([time_s], abs=1e-6, rel=0)
    assert trajectory.positions_m.tolist() == [[1, 2, 3]]
    np.testing.assert_allclose(trajectory.rotations[0], ROTATION.as_matrix(), atol=1e-12)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 0 0 0 0 0 0 1\n1 0 0 0 0 0 1\n", "line 2: found 7 values in '1 0 0 0 0 0 1'; expected 8"),
        ("0 0 0 0 0 0 0 0\n", "line 1: qx qy qz qw is not a rotation"),
        ("1 2 3 4 5 6 7 8 9 10 11 12\n", "not a rotation"),
        ("0 1 2 0.5\n", "add a header"),
        ("".join(f"{t} 0 0 0 0 0 0 1\n" for t in (5.1, 5, 9, 2)), "line 4: time runs backwards"),
        ("time x y yaw\n0 0 0 80\n1 0 0 83\n", "line 3: .* yaw_deg"),
    ],
)
def test_each_mistake_has_its_own_message(tmp_path, text, message):
    (tmp_path / "poses").write_text(text)
    with pytest.raises(InputError, match=message):
        read_trajectory(tmp_path / "poses")


def ros_header(start, message):
    fields = [f"position.{axis}" for axis in "xyz"] + [f"orientation.{axis}" for axis in "xyzw"]
    return ",".join([start, *(f"{message}.{field}" for field in fields)])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (EUROC_HEADER, "{ns},1,2,3,0.7,0.1,-0.5,0.5"),
        (EUROC_HEADER, "{s},1,2,3,0.7,0.1,-0.5,0.5"),
        ("", "{ns},1,2,3,0.7,0.1,-0.5,0.5" + ",0" * 9),
        ("#Time pose.position.x y z pose.orientation.x y z w twist", "{s} 1 2 3 0.1 -0.5 0.5 0.7" + " 0" * 6),
        (
            ros_header("%time,field.header.stamp,field.header.frame_id", "field.pose"),
            "77,{ns},map,1,2,3,0.1,-0.5,0.5,0.7",
        ),
        (
            ros_header("%time,field.header.stamp,field.child_frame_id", "field.pose.pose") + ",field.twist",
            "77,{ns},,1,2,3,0.1,-0.5,0.5,0.7,0",
        ),
        (
            ros_header("Time,header.stamp.secs,header.stamp.nsecs", "pose.pose"),
            "77,2,{part},1,2,3,0.1,-0.5,0.5,0.7",
        ),
    ],
)
def test_published_tables_keep_the_sensor_clock_even_near_zero(tmp_path, header, row):
    rows = [row.format(s=2 + n / 4, ns=(8 + n) * 250_000_000, part=n * 250_000_000) for n in range(3)]
    (tmp_path / "poses").write_text("\n".join([header, *rows]))
    trajectory = read_trajectory(tmp_path / "poses")
    assert trajectory.times_s.tolist() == [2, 2.25, 2.5] and (trajectory.positions_m == (1, 2, 3)).all()
    np.testing.assert_allclose(trajectory.rotations[2], ROTATION.as_matrix(), atol=1e-12)


def test_rows_a_little_out_of_order_are_sorted_and_counted(tmp_path, caplog):
    (tmp_path / "poses").write_text("".join(f"{t} {t} 0 0 0 0 0 1\n" for t in (5.1, 5, 5.02, 5.2, 5.4, 5.3)))
    assert read_trajectory(tmp_path / "poses").positions_m[:, 0].tolist() == [5, 5.02, 5.1, 5.2, 5.3, 5.4]
    assert "put in order of time: 2" in caplog.text


def test_planar_poses_read_back_bit_for_bit(tmp_path):
    times_s, poses = planar_path()
    write_tum(tmp_path / "path.tum", Trajectory.from_planar(times_s, poses))
    back = read_trajectory(tmp_path / "path.tum")
    assert (back.times_s == times_s).all() and (back.planar == poses).all()


def test_evo_reads_our_files(tmp_path):
    files = pytest.importorskip("evo.tools.file_interface")
    times_s, poses = planar_path(50)
    write_tum(tmp_path / "path.tum", Trajectory.from_planar(times_s, poses))
    theirs = files.read_tum_trajectory_file(tmp_path / "path.tum")
    assert theirs.check()[0]
    np.testing.assert_allclose(theirs.get_orientations_euler()[:, 2], poses[:, 2], atol=1e-12)
    np.testing.assert_array_equal(theirs.positions_xyz[:, :2], poses[:, :2])


def test_a_series_goes_the_short_way_round_and_knows_its_gaps():
    series = Series(
        np.array([0, 0.1, 0.2, 5]), np.array([[0, 3.1], [10, -3.0], [10, 0], [0, 0]]), first_angle=1
    )
    assert series.at(0.05) == pytest.approx([5, 0.05 - np.pi])
    assert [series.covers(time_s, 0.25) for time_s in (-1, 0.15, 0.2, 3, 5, 6)] == [0, 1, 1, 0, 1, 0]
