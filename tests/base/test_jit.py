import subprocess
import sys

HEADER = "from gazeslam.base.jit import compiled\n"


def test_a_cached_function_follows_a_change_of_its_helper_in_another_file(tmp_path):
    (tmp_path / "caller.py").write_text(
        HEADER + "from helper import factor\n@compiled\ndef twice():\n    return 2 * factor()\n"
    )
    program = f"import sys; sys.path.append({str(tmp_path)!r}); import caller; print(caller.twice())"
    for factor in (3, 50):
        (tmp_path / "helper.py").write_text(HEADER + f"@compiled\ndef factor():\n    return {factor}\n")
        done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
        assert int(done.stdout) == 2 * factor
