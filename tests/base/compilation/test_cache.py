import os
import shutil
import subprocess
import sys

import pytest


def flip_machine_code(path):
    stored = bytearray(path.read_bytes())
    stored[max(stored.find(b"\x7fELF"), 0) + 70] ^= 0xFF
    path.write_bytes(stored)


def put_folder(path):
    path.unlink()
    (path / "inner").mkdir(parents=True)


def put_dead_link(path):
    path.unlink()
    path.symlink_to(path.parent / "gone" / "code")


def empty_and_protect(path):
    path.write_bytes(b"")
    path.chmod(0)


def put_file_for_its_folder(path):
    shutil.rmtree(path.parent)
    path.parent.touch()


def doubled(kernels):
    """The answer, and whether its code came from the cache."""
    return kernels.double(21), bool(kernels.double.stats.cache_hits)


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: os.truncate(path, path.stat().st_size // 2),
        lambda path: os.truncate(path, path.stat().st_size + 1),
        flip_machine_code,
        empty_and_protect,
        put_folder,
        put_dead_link,
        put_file_for_its_folder,
    ],
)
def test_damaged_code_is_compiled_again_and_kept(damage, install, cache_folder):
    assert doubled(install()) == (42, False)
    (path,) = cache_folder.glob("*.nbc")
    damage(path)
    assert doubled(install()) == (42, False)
    assert doubled(install()) == (42, True)


def test_sound_code_of_another_function_or_type_is_not_taken(install, cache_folder):
    kernels = install()
    assert (kernels.double(21), kernels.double(0.25), kernels.triple(2)) == (42, 0.5, 6)
    paths = sorted(cache_folder.glob("*.nbc"))
    contents = [path.read_bytes() for path in paths]
    for path, content in zip(paths, contents[1:] + contents[:1], strict=True):
        path.write_bytes(content)
    kernels = install()
    assert (kernels.double(21), kernels.double(0.25), kernels.triple(2)) == (42, 0.5, 6)


def test_a_folder_in_place_of_a_lock_does_no_harm(install, cache_folder):
    install().double(21)
    (lock,) = cache_folder.glob("*.lock")
    put_folder(lock)
    assert doubled(install()) == (42, True)


def test_a_full_disk_is_named_once_and_what_it_cut_short_heals(install, cache_folder, caplog):
    resource = pytest.importorskip("resource")
    kernels = install()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        answers = kernels.double(21), kernels.triple(2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert answers == (42, 6)
    assert caplog.text.count(f"{cache_folder}: cannot keep the compiled code") == 1
    assert doubled(install()) == (42, False)
    assert doubled(install()) == (42, True)


def test_of_two_processes_that_find_the_same_damage_one_mends_it(install, cache_folder, tmp_path):
    install().double(21)
    flip_machine_code(next(cache_folder.glob("*.nbc")))
    program = """
from kernels import double
from gazeslam.base.compilation import ahead
ahead.expected_calls = list
print(double(21), len(double.stats.cache_misses))
"""
    command = [sys.executable, "-c", program]
    processes = [subprocess.Popen(command, cwd=tmp_path / "only", stdout=subprocess.PIPE) for _ in range(2)]
    answers = sorted(process.communicate()[0].split() for process in processes)
    assert answers == [[b"42", b"0"], [b"42", b"1"]]
