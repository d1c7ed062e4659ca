"""The spells in which something was amiss, and the findings that they add up to."""

from collections import defaultdict
from typing import Literal

from gazeslam.slam.base.estimates import Finding

Trouble = Literal["jump", "gap", "repeat", "dark", "slip", "knock", "contradiction"]
_SENTENCES: dict[Trouble, str] = {
    "jump": "The odometry jumped {when}, as after a reset; that was not taken for motion.",
    "gap": "The odometry was silent {when}, for {frames} frames in all; the images carried the pose.",
    "repeat": "The camera repeated an image while the robot moved, {when}; {frames} frames were left out.",
    "dark": "The images were black or blank {when}, for {frames} frames in all; the wheels carried the pose.",
    "slip": "The wheels slipped {when}; the landmarks carried the pose.",
    "knock": "The robot was moved without its wheels {when}; the landmarks put it right.",
    "contradiction": "The landmarks contradicted the wheels {when}, as after a slip that went unnoticed.",
}
_SAME_SPELL_S, _MOST_TIMES = 1.0, 4


class Journal:
    def __init__(self) -> None:
        self.start_s = self.time_s = 0.0
        self.frames = 0
        self._starts_s: dict[Trouble, list[float]] = defaultdict(list)
        self._last_s: dict[Trouble, float] = {}
        self._counts: dict[Trouble, int] = defaultdict(int)

    def begin_frame(self, time_s: float) -> None:
        self.start_s = self.start_s if self.frames else time_s
        self.time_s, self.frames = time_s, self.frames + 1

    def note(self, trouble: Trouble) -> None:
        if self.time_s - self._last_s.get(trouble, -float("inf")) > _SAME_SPELL_S:
            self._starts_s[trouble].append(self.time_s)
        self._last_s[trouble] = self.time_s
        self._counts[trouble] += 1

    def retract(self, trouble: Trouble, since_s: float) -> None:
        """The spells that began since then have found another explanation."""
        self._starts_s[trouble] = [start_s for start_s in self._starts_s[trouble] if start_s < since_s]
        if not self._starts_s[trouble]:
            del self._starts_s[trouble]
            self._counts[trouble] = 0

    def share(self, trouble: Trouble) -> float:
        return self._counts[trouble] / max(self.frames, 1)

    def findings(self) -> list[Finding]:
        """What was ridden out costs no trust, unless it is the rule rather than a mishap."""
        findings = []
        for trouble, starts_s in self._starts_s.items():
            times = ", ".join(f"{start_s - self.start_s:.1f}" for start_s in starts_s[:_MOST_TIMES])
            more = f" and {len(starts_s) - _MOST_TIMES} more times" if len(starts_s) > _MOST_TIMES else ""
            text = _SENTENCES[trouble].format(when=f"at {times} s{more}", frames=self._counts[trouble])
            is_rule = trouble == "contradiction" or self.share(trouble) > (
                0.6 if trouble == "repeat" else 0.3
            )
            findings.append(Finding(starts_s[0], "doubtful" if is_rule else "good", text))
        return findings
