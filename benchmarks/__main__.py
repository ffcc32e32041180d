import signal
import sys

from benchmarks.errors import BenchmarkError
from benchmarks.jobs import JOBS
from benchmarks.options import parse_options
from benchmarks.report import machine, print_targets


def main() -> int:
    options = parse_options(JOBS)
    # Unwind as on Ctrl-C, so that the servers stop and the temporary folders go.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(machine(), flush=True)
    try:
        targets = [target for name in options.jobs for target in JOBS[name](options)]
    except BenchmarkError as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    print_targets(targets)
    return 0 if all(target.met for target in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
