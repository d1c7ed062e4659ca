from .formats.score import score as score
from .motion.clips import MotionDetector as MotionDetector
from .motion.clips import MotionSettings as MotionSettings
from .motion.clips import detect_motion as detect_motion
from .motion.masks import learn_contour as learn_contour
from .public import Camera as Camera
from .public import Command as Command
from .public import Estimate as Estimate
from .public import Frame as Frame
from .public import GazeslamError as GazeslamError
from .public import HeadAngles as HeadAngles
from .public import InputError as InputError
from .saliency.fixations.scoring import score_fixations as score_fixations
from .saliency.fixations.tuning import tune as tune
from .saliency.maps import saliency_map as saliency_map
from .saliency.maps import salient_regions as salient_regions
from .saliency.maps import write_saliency_maps as write_saliency_maps

__version__: str
