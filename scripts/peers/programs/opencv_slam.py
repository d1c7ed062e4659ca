"""OpenCV's monocular odometry, with ORB. It takes no wheels, and begins a new map when it is lost."""

import cv2
import numpy as np
from job import IMAGES, SENSORS, hand_in

cv2.setNumThreads(1)
is_small = cv2.imread(str(IMAGES[0])).shape[1] < 640
# ORB's default border and threshold leave few points in a small indoor picture.
orb = cv2.ORB_create(2000, edgeThreshold=19, fastThreshold=7) if is_small else cv2.ORB_create(2000)
odometry = cv2.slam.VisualOdometry.create(orb, cv2.BFMatcher(cv2.NORM_HAMMING, True), SENSORS["matrix"])
maps = [{}]
for frame, path in enumerate(IMAGES):
    if odometry.processFrame(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)):
        maps[-1][frame] = np.linalg.inv(odometry.getLastPose())[:3, 3]
    elif odometry.getState() != cv2.slam.TRACKING and maps[-1]:
        maps.append({})
hand_in(max(maps, key=len), len(IMAGES))
