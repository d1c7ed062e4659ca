import gc
import signal
import sys
import threading
from contextlib import contextmanager

import numpy as np
import pytest
from numba.core import event


@pytest.fixture(autouse=True)
def ctrl_c_is_heeded():
    """A shell starts a background job with it ignored."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@contextmanager
def ctrl_c_on_entering(function_name):
    def watch(frame, kind, _):
        if kind == "call" and frame.f_code.co_name == function_name:
            sys.setprofile(None)
            signal.raise_signal(signal.SIGINT)

    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)


@pytest.mark.parametrize(
    ("moment", "is_cached"),
    [
        ("run_pass", False),
        ("__del__", False),
        ("_raw_object_cache_notify", False),  # LLVM hands over the machine code
        ("write_bytes", False),
        ("_raw_object_cache_getbuffer", True),  # LLVM asks for it
    ],
)
def test_ctrl_c_is_raised_and_leaves_the_function_and_the_cache_sound(moment, is_cached, install):
    if is_cached:
        install().double(21)
    double = install().double
    with pytest.raises(KeyboardInterrupt), ctrl_c_on_entering(moment):
        double(21)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert gc.isenabled()
    assert double(21) == 42
    double = install().double
    assert double(21) == 42
    assert double.stats.cache_hits


def test_ctrl_c_waits_for_one_pass_of_the_compiler_and_not_for_the_whole_function(install):
    double = install().double
    with (
        event.install_recorder("numba:run_pass") as passes,
        pytest.raises(KeyboardInterrupt),
        ctrl_c_on_entering("run_pass"),
    ):
        double(21)
    assert sum(each.is_start for _, each in passes.buffer) in (1, 2)
    assert not double.signatures


def test_a_programs_own_handler_runs_once_and_need_not_stop_the_compiler(install):
    double = install().double
    received = []
    signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    with ctrl_c_on_entering("run_pass"):
        assert double(21) == 42
    assert received == [signal.SIGINT]


def test_ctrl_c_in_compiled_code_that_returns_several_arrays_is_no_system_error(install):
    after_a_while = install().after_a_while
    values = np.zeros(2)
    after_a_while(values, 0)

    def interrupt_once_it_runs():
        while not values[0]:
            pass
        signal.raise_signal(signal.SIGINT)

    thread = threading.Thread(target=interrupt_once_it_runs)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        after_a_while(values, 5_000_000)
        thread.join()
