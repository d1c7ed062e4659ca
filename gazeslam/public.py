"""Public names that live in the lower packages and are quick to import."""

from attention.base.errors import GazeslamError as GazeslamError
from attention.base.errors import InputError as InputError
from slam.base.camera import Camera as Camera
from slam.base.camera import HeadAngles as HeadAngles
from slam.base.datasheets import HeadDatasheet as HeadDatasheet
from slam.base.datasheets import OdometryDatasheet as OdometryDatasheet
from slam.base.estimates import Estimate as Estimate
from slam.base.estimates import Hints as Hints
from slam.base.estimates import Landmarks as Landmarks
from slam.base.estimates import Match as Match
from slam.base.estimates import NewLandmark as NewLandmark
from slam.base.geometry import between as between
from slam.base.geometry import compose as compose
from slam.base.geometry import wrap_rad as wrap_rad
from slam.base.sensors import Command as Command
from slam.base.sensors import Frame as Frame
