"""Collects a loopback site while faults strike the cluster. Exits with 1 if any promise was broken."""

import argparse
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from tests.chaos.findings import table
from tests.chaos.trial import Trial


def main() -> int:
    parser = argparse.ArgumentParser("python -m tests.chaos", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="fixes the bodies and the order of the faults")
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--bus", choices=["kafka", "streams"], default="kafka")
    parser.add_argument("--rate", type=float, help="requests a second (default: a fortieth of the pages, up to 600)")
    parser.add_argument("--sabotage", action="store_true", help="settle before publishing, which must lose pages")
    options = parser.parse_args()
    if options.pages < 1 or options.faults < 0 or (options.rate is not None and options.rate <= 0):
        parser.error("--pages and --rate must be above 0, and --faults at least 0")
    options.rate = options.rate or min(max(options.pages / 40, 10), 600)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="longline-chaos-"))
    print(f"Logs and data are in {folder}, and stay there unless all goes well.", file=sys.stderr)
    findings = Trial(**vars(options)).run(folder)
    print(table(findings))
    if any(finding.holds is False for finding in findings):
        return 1
    shutil.rmtree(folder)
    return 0


if __name__ == "__main__":
    sys.exit(main())
