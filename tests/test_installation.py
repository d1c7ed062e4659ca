"""Only the name `gazeslam` is installed, so a user's own modules and ours never meet."""

import subprocess
import sys

PROGRAM = """
import attention, base, scenarios, sim, slam.filter
import gazeslam
result = gazeslam.run("room", frames=5, settings={"gaze.policy": "sim:Policy"})
import attention, base, scenarios, sim, slam.filter
print(result.metrics["frames"], *{module.OWNER for module in (attention, base, scenarios, sim, slam.filter)})
"""


def test_it_runs_among_a_users_modules_of_the_same_names(tmp_path):
    (tmp_path / "slam").mkdir()
    for name in ("sim", "attention", "base", "scenarios", "slam/__init__", "slam/filter"):
        policy = "class Policy:\n    def choose(self, view): return 0.2, 0.0\n"
        (tmp_path / f"{name}.py").write_text(f"OWNER = 'user'\n{policy}")
    done = subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.split() == ["5", "user"], done.stderr
