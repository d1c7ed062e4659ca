import csv
from pathlib import Path

import cv2
import numpy as np
import pytest

import gazeslam
from gazeslam.attention.images import iter_frames, read_image, write_image


@pytest.fixture
def frames(tmp_path):
    """A folder in which a red square crosses a textured ground, with its masks in `truth` beside it."""
    rng = np.random.default_rng(0)
    ground = cv2.resize(rng.integers(60, 200, (20, 27), np.uint8), (161, 121))
    for number in range(12):
        image, mask = np.dstack([ground] * 3), np.zeros_like(ground)
        square = np.s_[40:80, 10 + 3 * number : 50 + 3 * number]
        image[square], mask[square] = ground[:40, :40, None] * (1.2, 0.2, 0.2), 255
        write_image(tmp_path / "frames" / f"f{number}.png", image)
        write_image(tmp_path / "truth" / f"f{number}.png", mask)
    return tmp_path / "frames"


def test_the_command_writes_masks_tracks_and_a_video(cli, frames):
    done = cli("motion", frames, "--out", "out", "--truth", "truth", "--video", "--json")
    assert (done.status, done.json["frames"], done.json["tracks"]) == (0, 12, 1)
    assert done.json["mean_iou"] > 0.8
    mask = cv2.imread("out/f11.png", cv2.IMREAD_UNCHANGED)
    assert mask.shape == (121, 161) and set(np.unique(mask)) == {0, 255}
    last = list(csv.DictReader(Path("out/tracks.csv").read_text().splitlines()))[-1]
    assert last["frame"] == "f11.png" and abs(int(last["left_px"]) - 43) <= 4
    assert len(list(iter_frames("out/video.mp4"))) == 12
    assert cli("motion", "out/video.mp4", "--json").json["frames"] == 12


def test_no_future_frame_is_used(frames, tmp_path):
    gazeslam.detect_motion(frames, tmp_path / "all")
    for number in range(6, 12):
        (frames / f"f{number}.png").unlink()
    gazeslam.detect_motion(frames, tmp_path / "half")
    assert read_image(tmp_path / "half/f5.png").any()
    assert (tmp_path / "half/f5.png").read_bytes() == (tmp_path / "all/f5.png").read_bytes()


def test_a_learned_target_is_found_and_another_colour_is_not(cli, frames):
    assert cli("contour", frames / "f0.png", "truth/f0.png", "--out", "square.json").status == 0
    assert cli("motion", frames, "--target", "square.json", "--json").json["tracks"] == 1
    assert cli("motion", frames, "--target", "square.json", "--colour", "Blue", "--json").json["tracks"] == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("motion", "frames/f0.png"), "at least two frames"),
        (("motion", "frames", "--out", "frames", "--overwrite"), "is this command's input"),
        (("motion", "frames", "--out", "truth"), "already exists"),
        (("motion", "frames", "--method", "papr"), "choose one of: residual, paper"),
        (("motion", "frames", "--colour", "purpel"), "did you mean 'purple'"),
        (("motion", "frames", "--target", "walker"), "walker: no such file"),
        (("motion", "frames", "--target", "other.json"), "other.json: not a target"),
        (("contour", "frames/f0.png", "small.png"), "the mask is 9x9, but its image is 161x121"),
        (("contour", "frames/f0.png", "black.png"), "no white object"),
        (("contour", "frames/f0.png", "inverted.png"), "paint the object white"),
    ],
)
def test_bad_input_is_named(cli, frames, arguments, message):
    Path("other.json").write_text('{"version": 2}')
    mask = read_image("truth/f0.png")
    for name, image in {"small": mask[:9, :9], "black": 0 * mask, "inverted": ~mask}.items():
        write_image(Path(f"{name}.png"), image)
    done = cli(*arguments)
    assert done.status == 2 and message in done.err


def test_a_frame_of_another_size_stops_the_run_but_keeps_the_results_so_far(cli, frames):
    write_image(frames / "f8.png", np.zeros((50, 60), np.uint8))
    done = cli("motion", frames, "--out", "out")
    assert done.status == 2 and "f8.png: this frame is 60x50, but the first was 161x121" in done.err
    assert "f7.png" in Path("out/tracks.csv").read_text()


def test_davis_meets_its_budget(shared_data, tmp_path):
    davis = shared_data("davis")
    summaries = [
        gazeslam.detect_motion(clip, tmp_path / clip.name, truth=davis / "Annotations/480p" / clip.name)
        for clip in sorted((davis / "JPEGImages/480p").iterdir())
    ]
    assert np.mean([summary["mean_iou"] for summary in summaries]) >= 0.6
