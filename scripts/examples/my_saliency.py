"""A saliency model.

gazeslam run office --set attention.model=scripts/examples/my_saliency.py:LocalContrast
"""

import cv2
import numpy as np


class LocalContrast:
    def saliency(self, image: np.ndarray) -> np.ndarray:
        """The image is uint8, RGB or grey. The map may have any size."""
        small = cv2.resize(image, (80, 60), interpolation=cv2.INTER_AREA).astype(np.float32)
        contrast = np.abs(small - cv2.GaussianBlur(small, (0, 0), 2))
        return cv2.GaussianBlur(np.atleast_3d(contrast).sum(axis=2), (0, 0), 1)
