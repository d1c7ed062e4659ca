"""Public names that live in the lower packages and are quick to import."""

from gazeslam.base.errors import GazeslamError as GazeslamError
from gazeslam.base.errors import InputError as InputError
from gazeslam.slam.base.camera import Camera as Camera
from gazeslam.slam.base.camera import HeadAngles as HeadAngles
from gazeslam.slam.base.datasheets import HeadDatasheet as HeadDatasheet
from gazeslam.slam.base.datasheets import OdometryDatasheet as OdometryDatasheet
from gazeslam.slam.base.estimates import CALIBRATION_NAMES as CALIBRATION_NAMES
from gazeslam.slam.base.estimates import Calibration as Calibration
from gazeslam.slam.base.estimates import Estimate as Estimate
from gazeslam.slam.base.estimates import Finding as Finding
from gazeslam.slam.base.estimates import Hints as Hints
from gazeslam.slam.base.estimates import Landmarks as Landmarks
from gazeslam.slam.base.estimates import Match as Match
from gazeslam.slam.base.estimates import NewLandmark as NewLandmark
from gazeslam.slam.base.geometry import between as between
from gazeslam.slam.base.geometry import compose as compose
from gazeslam.slam.base.geometry import wrap_rad as wrap_rad
from gazeslam.slam.base.sensors import Command as Command
from gazeslam.slam.base.sensors import Frame as Frame
