"""Calibration files as the tools write them: each gives its whole lens, or is refused by name."""

import json

import cv2
import numpy as np
import pytest

from gazeslam.attention.images import write_image
from gazeslam.base.errors import InputError

INTRINSICS = (100, 101, 79, 61)
K = [100, 0, 79, 0, 101, 61, 0, 0, 1]
P = [90, 0, 78, 0, 0, 91, 60, 0, 0, 0, 1, 0]
MATRIX = np.reshape(K, (3, 3)).astype(float)
D = [-0.1, 0.02, 1e-05, 0, 0]
FISHEYE_D = [-0.01, 0.02, -0.003, 0.0004]
ALL_TERMS = [-0.1, 0.02, 1e-3, -2e-3, 3e-3, 0.01, 2e-3, 1e-3, 1e-4, 2e-4, 3e-4, 4e-4, 0.01, -0.02]


@pytest.fixture
def folder(tmp_path):
    write_image(tmp_path / "0.png", np.zeros((120, 160), np.uint8))
    (tmp_path / "rgb.txt").write_text("0 0.png\n1 0.png\n")
    (tmp_path / "odometry.tum").write_text("0 0 0 0 0 0 0 1\n1 0.1 0 0 0 0 0 1\n")
    return tmp_path


@pytest.fixture
def read(play, folder):
    """A function from a file's text and keys of `[camera]` to the camera."""

    def camera_of(text, **keys):
        (folder / "lens.yaml").write_bytes(text.encode())
        overrides = {f"camera.{key}": value for key, value in keys.items()}
        return play(folder, overrides | {"camera.calibration": folder / "lens.yaml"})[0].camera

    return camera_of


def lens_of(camera):
    return camera.intrinsics, camera.distortion_model, np.trim_zeros(list(camera.distortion), "b")


def by_opencv(suffix=".yaml", flags=0, **entries):
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY | flags)
    for key, value in entries.items():
        storage.write(key, np.array([value], float) if isinstance(value, list) else value)
    storage.writeComment("flags: +fix_k4")
    storage.write("avg_reprojection_error", 0.3)
    return storage.releaseAndGetString()


def kalibr(name="cam0", camera="pinhole", model="radtan", coefficients="[-0.1, 0.02, 1e-05, 0.]"):
    return (
        f"{name}:\n  camera_model: {camera}\n  distortion_coeffs: {coefficients}\n"
        f"  distortion_model: {model}\n"
        f"  intrinsics:\n  - 100\n  - 101\n  - 79\n  - 61\n  cam_overlaps: [1, 2]\n"
        f"  resolution: [160, 120]\n  rostopic: /{name}/image_raw\n"
    )


def camodocal(model, **sections):
    text = f"%YAML:1.0\nmodel_type: {model}  # of the lens\nimage_width: 160\nimage_height: 120\n"
    for name, values in sections.items():
        text += f"{name}_parameters:\n" + "".join(f"   {key}: {value}\n" for key, value in values.items())
    return text + "min_dist: 30\nfisheye: 1\n"  # VINS's own keys


def orb_slam(prefix="Camera", kind=None, **terms):
    text = "%YAML:1.0\n" + (f'Camera.type: "{kind}"\n' if kind else "")
    text += "".join(f"{prefix}.{key}: {value}\n" for key, value in (PINHOLE | terms).items())
    return text + "Camera.bf: 40.0\nViewer.PointSize:2\nViewer.ViewpointF: 500\n"


def orb_slam_side(name, distortion):
    return "".join(
        f"{name}.{key}: !!opencv-matrix\n  rows: 1\n  cols: {len(values)}\n  dt: d\n  data:{values}\n"
        for key, values in (("K", K), ("D", distortion), ("P", P))
    )


PINHOLE = {"fx": 100, "fy": 101, "cx": 79, "cy": 61}
TERMS = {"k1": -0.1, "k2": 0.02, "p1": 1e-5, "p2": 0}
ROS = (
    "image_width: 160\nimage_height: 120\ncamera_name: head\n"
    f"camera_matrix:\n  rows: 3\n  cols: 3\n  data: {K}\n"
    f"distortion_model: plumb_bob\ndistortion_coefficients:\n  rows: 1\n  cols: 5\n  data: {D}\n"
    f"projection_matrix:\n  rows: 3\n  cols: 4\n  data: {P}\n"
)
RADIAL_FILES = {
    "ros": ROS,
    "ros 1.14": ROS.replace("distortion_model", "camera_model"),
    "from windows": "\ufeff" + ROS.replace("\n", " \r\n"),
    "echoed": f"---\nheight: 120\nwidth: 160\nD: {D}\nK: {K}\nroi:\n  width: 0\n---\nheight: 1\n",
    "kalibr": kalibr(),
    "kalibr under opencv's heading": "%YAML:1.0\n" + kalibr(),
    "pasted": "```yaml\n" + kalibr().replace("\n  ", "\n\t").replace(": ", ":\xa0") + "```",
    "lists": f"mtx: {MATRIX.tolist()}\ndist: !!python/tuple [{D}]\nrvecs: [0.1, 0.2, 0.3]\nrows: 6\ncols: 9",
    "json": json.dumps({"note": None, "rms": float("nan"), **PINHOLE, "dist": [D]}),
    "sections": json.dumps({"intrinsics": PINHOLE, "distortion": TERMS}),
    "beside its camera": f"camera:\n  K: {K}\ndistortion: {D}",
    "orb-slam2": orb_slam(**TERMS),
    "orb-slam2 from windows": "\ufeff" + orb_slam(**TERMS).replace("\n", "\r\n"),
    "orb-slam2 under a comment": "# The hall's camera\n\n" + orb_slam(**TERMS),
    "orb-slam3": orb_slam("Camera1", "PinHole", **TERMS),
    "stella": json.dumps({"Camera": {"setup": "monocular", "model": "perspective", **PINHOLE, **TERMS}}),
    "camodocal": camodocal("PINHOLE", distortion=TERMS, projection=PINHOLE),
    "opencv's interactive tool": by_opencv(
        ".xml", cameraResolution=[160, 120], cameraMatrix=MATRIX, dist_coeffs=D, dist_coeffs_std_dev=[0.1] * 5
    ),
    "opencv's stereo sample": by_opencv(M1=MATRIX, D1=D, M2=2 * MATRIX, D2=[0.3] * 5),
    "base64": by_opencv(flags=cv2.FILE_STORAGE_BASE64, K=MATRIX, D=D),
}
FISHEYE_TERMS = dict(zip(("k1", "k2", "k3", "k4"), FISHEYE_D, strict=True))
CAMODOCAL_FISHEYE = dict(
    zip(("k2", "k3", "k4", "k5", "mu", "mv", "u0", "v0"), (*FISHEYE_D, *INTRINSICS), strict=True)
)
FISHEYE_FILES = {
    "opencv 4": f"%YAML:1.0\n---\nfisheye_model: 1\nK: {K}\nD: {FISHEYE_D}\n",
    "opencv 5": f"%YAML 1.2\n---\nfisheye_model: true\nK: {K}\nD: {FISHEYE_D}\n",
    "python": f"is_fisheye: True\nK: {K}\nD: {FISHEYE_D}\n",
    "ros": ROS.replace("plumb_bob", "equidistant").replace(str(D), str(FISHEYE_D)),
    "kalibr": kalibr(model="equidistant", coefficients=FISHEYE_D),
    "orb-slam3": orb_slam("Camera1", "KannalaBrandt8", **FISHEYE_TERMS),
    "camodocal": camodocal("KANNALA_BRANDT", projection=CAMODOCAL_FISHEYE),
}


@pytest.mark.parametrize("kind", RADIAL_FILES)
def test_each_tools_file_gives_the_same_lens(read, kind):
    assert lens_of(read(RADIAL_FILES[kind])) == (INTRINSICS, "radial-tangential", [-0.1, 0.02, 1e-5])


@pytest.mark.parametrize("kind", FISHEYE_FILES)
def test_each_tools_file_gives_the_same_fisheye(read, kind):
    assert lens_of(read(FISHEYE_FILES[kind])) == (INTRINSICS, "fisheye", FISHEYE_D)


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
@pytest.mark.parametrize(("is_fisheye", "distortion"), [(1, FISHEYE_D), (0, FISHEYE_D), (0, ALL_TERMS)])
def test_opencvs_files_are_found_and_read_in_each_syntax(play, folder, suffix, is_fisheye, distortion):
    lens = {"fisheye_model": is_fisheye, "camera_matrix": MATRIX, "distortion_coefficients": distortion}
    (folder / f"lens{suffix}").write_text(by_opencv(suffix, **lens, image_points=np.ones((40, 54, 2))))
    (folder / "package.xml").write_text('<?xml version="1.0"?>\n<package/>')
    model = "fisheye" if is_fisheye else "radial-tangential"
    assert lens_of(play(folder)[0].camera) == (INTRINSICS, model, distortion)


def test_named_rational_and_thin_prism_terms_take_opencvs_order(read):
    names = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6", "s1", "s2", "s3", "s4")
    terms = dict(sorted(zip(names, ALL_TERMS[:12], strict=True)))
    camera = read(camodocal("PINHOLE_FULL", distortion=terms, projection=PINHOLE))
    assert list(camera.distortion) == ALL_TERMS[:12]


def test_settings_choose_from_a_calibration_file_and_go_before_it(read):
    chain = kalibr() + kalibr("cam1", model="equidistant")
    with pytest.raises(InputError, match=r"--set camera.calibration_name=cam1"):
        read(chain)
    camera = read(chain, calibration_name="cam1", fx=99)
    assert (camera.distortion_model, *camera.intrinsics) == ("fisheye", 99, 101, 79, 61)
    camera = read(ROS, rectified=True, fx=99)
    assert (camera.is_distorted, *camera.intrinsics) == (False, 99, 91, 78, 60)
    assert list(read(f"K: {K}\nlens_coefs: [0.3]", distortion=D).distortion) == D


def test_a_stereo_pairs_second_camera_has_its_own_distortion(read):
    pair = by_opencv(M1=MATRIX, D1=D, M2=MATRIX, D2=ALL_TERMS, P2=np.reshape(P, (3, 4)).astype(float))
    assert list(read(pair, calibration_name="M2").distortion) == ALL_TERMS
    assert read(pair, calibration_name="M2", rectified=True).intrinsics == (90, 91, 78, 60)
    second = "".join(f"Camera2.{key}: {value}\n" for key, value in (PINHOLE | FISHEYE_TERMS).items())
    camera = read(orb_slam("Camera1", "KannalaBrandt8", k1=0.3) + second, calibration_name="Camera2")
    assert lens_of(camera) == (INTRINSICS, "fisheye", FISHEYE_D)


def test_orb_slams_rectified_camera_is_not_taken_for_the_raw_ones(read):
    text = orb_slam(k1=0) + orb_slam_side("LEFT", D) + orb_slam_side("RIGHT", ALL_TERMS)
    with pytest.raises(InputError, match=r"choose one:\n.*=LEFT\n.*=RIGHT$"):
        read(text)
    assert list(read(text, calibration_name="LEFT").distortion) == D


MEI = {"gamma1": 200, "gamma2": 200, "u0": 79, "v0": 61}
REFUSED = {
    "for 320x120 images, but they are 160x120": ROS.replace("160", "320"),
    "camera_matrix has 7 values; expected 9": ROS.replace("79, 0, ", ""),
    "line 6: not valid YAML": ROS.replace("  cols: 3", "    cols: 3"),
    "line 4: OpenCV cannot read it": "\n%YAML:1.0\nK: [1,\nD: [",
    "cut short": '<?xml version="1.0"?>\n<opencv_storage>\n<K type_id=',
    "INI form": "[image]\n\nwidth\n160\n",
    "no camera's calibration in it;": "- a list",
    "whose keys are K_00, D_00": "K_00: 100 0 79 0 101 61 0 0 1\nD_00: -0.1 0 0 0 0",
    "whose keys are R1, P1, P2": by_opencv(R1=np.eye(3), P1=P, P2=P),
    "transposed": "K: [100, 0, 0, 0, 101, 0, 79, 61, 1]",
    "skew of 5": "K: [100, 5, 79, 0, 101, 61, 0, 0, 1]",
    "fx, but no cx": "fx: 100\nfy: 100\nppx: 79",
    "cam0.camera_model is 'omni'": kalibr(camera="omni"),
    "camera_model is 'pinhole-fov'": kalibr(camera="pinhole-fov"),
    "distortion_model is 'fov'": kalibr(model="fov", coefficients=[0.9]),
    "distortion_model is 'stereographic'": kalibr(model="stereographic", coefficients=[0] * 4),
    "model_type is 'MEI'": camodocal("MEI", mirror={"xi": 1.2}, distortion=TERMS, projection=MEI),
    "model_type is 'scaramuzza'": camodocal("scaramuzza", poly={"p0": -100}),
    "Camera.type is 'equirectangular'": orb_slam(kind="equirectangular"),
    "fisheye_model is '1', but distortion_model is 'plumb_bob'": ROS + "fisheye_model: 1",
    "four coefficients may be a fisheye's or not": f"K: {K}\nD: [0.1, 0, 0, 0]",
    "k1 to k4 without p1 and p2": orb_slam(**FISHEYE_TERMS),
    "D has 3 values": f"K: {K}\nD: [-0.1, 0.02, 0.01]",
    "D and k1 give different distortions": f"K: {K}\nD: {D}\nk1: 0.3",
    "a fisheye lens cannot have 14": kalibr(model="equidistant", coefficients=ALL_TERMS),
    "xi may describe the lens": by_opencv(camera_matrix=MATRIX, distortion_coefficients=D, xi=1.1),
    "Camera.p1 may describe": orb_slam(kind="KannalaBrandt8", **TERMS),
    "radial_coefs may describe": f"K: {K}\nradial_coefs: [-0.1]",
    "optics.kc may describe": f"left:\n  K: {K}\noptics:\n  kc: {D}",
    "Verzeichnung may describe": f"K: {K}\nVerzeichnung: {D}",
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_not_understood_is_refused_with_its_cause(read, message):
    with pytest.raises(InputError, match=f"lens.yaml.*{message}"):
        read(REFUSED[message])


def test_a_focal_length_set_on_an_errors_advice_keeps_the_distortion(play, folder):
    (folder / "ost.yaml").write_text(ROS.replace("160", "320").replace("120", "240"))
    with pytest.raises(InputError, match=r"camera\.calibration=.*ost\.yaml"):
        play(folder)
    overrides = {f"camera.{key}": value for key, value in PINHOLE.items()}
    assert list(play(folder, overrides)[0].camera.distortion) == D


def test_a_recordings_own_focal_length_goes_before_a_file_that_it_does_not_name(play, folder):
    (folder / "ost.yaml").write_text(ROS)
    (folder / "recording.toml").write_text("[camera]\nfx = 90\n")
    assert not play(folder)[0].camera.is_distorted
    assert "that of ost.yaml is not used" in play.findings
    play(folder, {"camera.rectified": True})
    assert not play.findings


def test_a_calibration_that_folds_within_the_picture_casts_doubt(play, read):
    read(ROS)
    assert not play.findings
    read(ROS.replace(str(D), "[-0.4, 0, 0, 0, 0]"))
    assert "folds back on itself 60% of the way" in play.findings


def test_a_distortion_is_kept_where_only_the_focal_length_must_be_stated(read):
    uncalibrated = f"K: {[0] * 9}\nD: {D}"
    with pytest.raises(InputError, match="K and P are zero"):
        read(uncalibrated)
    assert list(read(uncalibrated, fx=100).distortion) == D
