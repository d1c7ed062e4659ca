"""Public names of the lower packages that take longer to import: what plug-ins are written against."""

from gazeslam.attention.attend import Attention as Attention
from gazeslam.scenarios.loader import load_scenario as load_scenario
from gazeslam.scenarios.schema import Scenario as Scenario
from gazeslam.slam.estimator import Estimator as Estimator
from gazeslam.slam.gaze.view import GazeView as GazeView
from gazeslam.slam.loops.verification import JointVerifier as JointVerifier
from gazeslam.slam.loops.verification import Proposals as Proposals
from gazeslam.slam.tracking.protocol import Findings as Findings
from gazeslam.slam.tracking.protocol import Searches as Searches
from gazeslam.slam.tracking.protocol import View as View
