"""A loop closer.

gazeslam run office --set slam.loop_closer=scripts/examples/my_loop_closer.py:Cautious
"""

import numpy as np

import gazeslam


class Cautious(gazeslam.JointVerifier):
    """Believes what the built-in verifier believes, but closes a loop only on a nearly perfect likeness."""

    def verify(self, proposals: gazeslam.Proposals) -> np.ndarray:
        return super().verify(proposals) & (~proposals.closes_loop | (proposals.scores > 0.995))
