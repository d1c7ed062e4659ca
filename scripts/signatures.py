"""Rewrites the list of what a run compiles, from which idle cores work ahead.

python scripts/signatures.py     # after a compiled function is added, or its arguments change
"""

import json
import os
import tempfile
import time
from collections import Counter


def main():
    from numba.core import event

    import gazeslam
    from gazeslam.base.compilation import signatures
    from gazeslam.base.jit import CompiledFunction

    seconds = Counter()

    class Stopwatch(event.Listener):
        def on_start(self, start):
            self.add(start, -time.thread_time())

        def on_end(self, end):
            self.add(end, time.thread_time())

        def add(self, compiling, time_s):
            if isinstance(function := compiling.data["dispatcher"], CompiledFunction):
                seconds[json.dumps(signatures.describe_call(function.py_func, compiling.data["args"]))] += (
                    time_s
                )

    signatures.expected_calls().clear()  # so that no other process takes a share
    with event.install_listener("numba:compile", Stopwatch()):
        gazeslam.run("office")
    calls = [json.loads(call) for call, _ in seconds.most_common()]
    signatures.PATH.write_text("".join(f"{json.dumps(call)}\n" for call in calls))
    print(f"{len(calls)} functions took {seconds.total():.1f} s to compile")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as empty_cache:
        os.environ["NUMBA_CACHE_DIR"] = empty_cache
        main()
