from .formats.score import score as score
from .public import Camera as Camera
from .public import Command as Command
from .public import Estimate as Estimate
from .public import Frame as Frame
from .public import GazeslamError as GazeslamError
from .public import HeadAngles as HeadAngles
from .public import InputError as InputError

__version__: str
