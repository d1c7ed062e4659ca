"""Public names of the lower packages that take longer to import: what plug-ins are written against."""

from attention.attend import Attention as Attention
from scenarios.loader import load_scenario as load_scenario
from scenarios.schema import Scenario as Scenario
from slam.estimator import Estimator as Estimator
from slam.gaze.view import GazeView as GazeView
from slam.loops.verification import JointVerifier as JointVerifier
from slam.loops.verification import Proposals as Proposals
from slam.tracking.protocol import Findings as Findings
from slam.tracking.protocol import Searches as Searches
from slam.tracking.protocol import View as View
