"""`python meter.py REPORT COMMAND...` runs the command and writes, as JSON, what it and all its descendants used.

It is a process of its own for two reasons. As a subreaper it inherits every descendant that outlives its parent,
even one in another session, and it has no other children to confuse with them. And Linux starts a child's peak
memory at its parent's size, so the parent must be small.
"""

import contextlib
import ctypes
import json
import os
import resource
import signal
import sys
import time

PR_SET_CHILD_SUBREAPER = 36
LINGER_SECONDS = 15


def kill_descendants_and_exit(signal_number: int, _frame: object) -> None:
    import psutil  # Late, to stay small while the command starts.

    killed = set()
    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with contextlib.suppress(psutil.NoSuchProcess):
                killed.add(process.name())
                process.kill()
        with contextlib.suppress(ChildProcessError):
            os.wait()
    cause = f"still running {LINGER_SECONDS} s after the command" if signal_number == signal.SIGALRM else "interrupted"
    sys.exit(f"{cause}; killed: {', '.join(sorted(killed))}")


def main(report: str, *command: str) -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        sys.exit(f"cannot become a subreaper: {os.strerror(ctypes.get_errno())}")
    for signal_number in (signal.SIGALRM, signal.SIGTERM):
        signal.signal(signal_number, kill_descendants_and_exit)

    started = time.monotonic()
    command_pid = os.posix_spawnp(command[0], command, os.environ, setsigdef=[signal.SIGPIPE])
    while (ended := os.wait())[0] != command_pid:
        pass
    wall_seconds = time.monotonic() - started

    signal.alarm(LINGER_SECONDS)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    signal.alarm(0)

    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    figures = {
        "cpu_seconds": used.ru_utime + used.ru_stime,
        "wall_seconds": wall_seconds,
        "peak_megabytes": used.ru_maxrss * 1024 / 1e6,
    }
    with open(report, "w") as file:
        json.dump(figures, file)
    if status := os.waitstatus_to_exitcode(ended[1]):
        sys.exit(f"exit status {status}")


if __name__ == "__main__":
    main(*sys.argv[1:])
