"""COLMAP on key frames, with dead reckoning as position priors and as the guide to loops."""

import tempfile
from pathlib import Path

import numpy as np
import pycolmap
from job import CAMERAS, FOLDER, IMAGES, SENSORS, hand_in, key_frames

pycolmap.logging.minloglevel = 2
frames = {IMAGES[frame].name: frame for frame in key_frames(0.35, 0.17)}
(fx, _, cx), (_, fy, cy), _ = SENSORS["matrix"]
travel_m = np.cumsum(np.linalg.norm(np.diff(CAMERAS[:, :3, 3], axis=0, prepend=CAMERAS[:1, :3, 3]), axis=1))

with tempfile.TemporaryDirectory() as scratch:
    database = Path(scratch, "database.db")
    reader = pycolmap.ImageReaderOptions(
        camera_model="PINHOLE",
        camera_params=f"{fx},{fy},{cx + 0.5},{cy + 0.5}",
        camera_mask_path=FOLDER / "mask.png",
    )
    extraction = pycolmap.FeatureExtractionOptions(num_threads=1)
    extraction.sift.max_num_features, extraction.sift.upright = 1500, True
    extraction.sift.first_octave = -1 if cx < 320 else 0  # small pictures are enlarged
    extraction.sift.peak_threshold /= 2  # walls are faint
    pycolmap.extract_features(
        database, FOLDER / "images", list(frames), pycolmap.CameraMode.SINGLE, reader, extraction
    )
    with pycolmap.Database.open(database) as opened:
        for image in opened.read_all_images():
            frame = frames[image.name]
            sigma_m = 0.05 + 0.02 * travel_m[frame]
            prior = pycolmap.PosePrior(
                position=CAMERAS[frame, :3, 3],
                position_covariance=np.diag([sigma_m, sigma_m, 0.05 + sigma_m / 4]) ** 2,
                coordinate_system=pycolmap.PosePriorCoordinateSystem.CARTESIAN,
                corr_data_id=image.data_id,
            )
            opened.write_pose_prior(prior)
    matching = pycolmap.FeatureMatchingOptions(num_threads=1)
    in_order = pycolmap.SequentialPairingOptions(overlap=4, quadratic_overlap=False)
    pycolmap.match_sequential(database, matching, in_order)
    pycolmap.match_spatial(
        database, matching, pycolmap.SpatialPairingOptions(max_num_neighbors=8, max_distance=2)
    )

    options = pycolmap.IncrementalPipelineOptions(
        num_threads=1,
        random_seed=0,
        use_prior_position=True,
        use_robust_loss_on_prior_position=True,
        extract_colors=False,
        ba_refine_focal_length=bool(SENSORS["focal_error_sigma"]),
        # The manual's remedies for slow video.
        ba_global_frames_ratio=1.4,
        ba_global_points_ratio=1.4,
        ba_global_max_refinements=2,
        ba_global_max_num_iterations=30,
        ba_local_max_num_iterations=12,
        ba_local_max_refinements=1,
    )
    # A robot drives along its line of sight, which the defaults refuse as a first pair.
    options.mapper.init_max_forward_motion, options.mapper.init_min_tri_angle = 1.0, 4.0
    options.mapper.init_min_num_inliers, options.mapper.abs_pose_min_num_inliers = 50, 15
    models = pycolmap.incremental_mapping(database, FOLDER / "images", scratch, options).values()

# The priors put every model into the odometry's world. Where two overlap, the larger one counts.
images = [
    image
    for model in sorted(models, key=lambda each: each.num_reg_images())
    for image in model.images.values()
]
hand_in({frames[image.name]: image.projection_center() for image in images if image.has_pose}, len(frames))
