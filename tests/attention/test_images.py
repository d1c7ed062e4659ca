import cv2
import numpy as np
import pytest
from PIL import Image

from gazeslam.attention.images import iter_frames, read_image, write_image
from gazeslam.base.errors import InputError

PIXELS = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)


def test_red_stays_red_under_a_non_ascii_name(tmp_path):
    write_image(tmp_path / "żółć 猫.png", PIXELS)
    np.testing.assert_array_equal(np.array(Image.open(tmp_path / "żółć 猫.png")), PIXELS)
    np.testing.assert_array_equal(read_image(tmp_path / "żółć 猫.png"), PIXELS)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("pixels", [PIXELS, PIXELS[..., 0]], ids=["colour", "grey"])
def test_sixteen_bits_are_scaled_and_not_clipped(tmp_path, suffix, pixels):
    cv2.imwrite(str(tmp_path / f"deep{suffix}"), np.atleast_3d(pixels)[..., ::-1].astype(np.uint16) * 257)
    np.testing.assert_array_equal(
        read_image(tmp_path / f"deep{suffix}"), np.broadcast_to(np.atleast_3d(pixels), PIXELS.shape)
    )


def test_what_is_transparent_is_not_seen(tmp_path):
    alpha = np.full((24, 32), 255, np.uint8)
    alpha[:, 16:] = 0
    Image.fromarray(np.dstack([PIXELS, alpha])).save(tmp_path / "logo.png")
    image = read_image(tmp_path / "logo.png")
    np.testing.assert_array_equal(image[:, :16], PIXELS[:, :16])
    assert (image[:, 16:] == 128).all()


def test_exif_orientation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # turn clockwise to view
    Image.fromarray(np.rot90(PIXELS)).save(tmp_path / "phone.png", exif=exif)
    np.testing.assert_array_equal(read_image(tmp_path / "phone.png"), PIXELS)


@pytest.mark.parametrize("name", ["cut.jpg", "cut.png"])
@pytest.mark.parametrize("share", [0, 0.02, 0.8])
def test_a_truncated_file_is_refused_by_name(tmp_path, name, share):
    write_image(tmp_path / name, PIXELS)
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match=name):
        read_image(tmp_path / name)


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    (tmp_path / "huge.pgm").write_bytes(b"P5 12000 12000 255 ")
    with pytest.raises(InputError, match="megapixels"):
        read_image(tmp_path / "huge.pgm")


def test_a_folder_comes_in_natural_order(tmp_path):
    for name in ("f10.png", "F2.PNG", "f1.jpg"):
        write_image(tmp_path / name, PIXELS)
    for name in ("._f3.png", "notes.txt"):
        (tmp_path / name).write_text("not a frame")
    assert [name for name, _ in iter_frames(tmp_path)] == ["f1.jpg", "F2.PNG", "f10.png"]


def test_a_video_gives_rgb_frames(tmp_path):
    writer = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (32, 24))
    for _ in range(2):
        writer.write(np.full((24, 32, 3), (0, 0, 255), np.uint8))
    writer.release()
    frames = dict(iter_frames(tmp_path / "clip.avi"))
    assert list(frames) == ["clip-000000.png", "clip-000001.png"]
    np.testing.assert_allclose(frames["clip-000001.png"][5, 5], (255, 0, 0), atol=8)
