"""`start` prints the settings that point at the servers, `stop` ends them and deletes their data."""

import argparse
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from longline.valkey import server_program
from longline_core.errors import LonglineError
from tests.services import kafka, minio, valkey
from tests.services.install import ServiceError

FOLDER = Path(__file__).parents[2] / ".services"


def main() -> None:
    parser = argparse.ArgumentParser("python -m tests.services", description=__doc__)
    parser.add_argument("action", choices=["install", "start", "stop"])
    parser.add_argument("--folder", type=Path, default=FOLDER, help="where they keep their data")
    arguments = parser.parse_args()
    services = [kind(arguments.folder) for kind in (valkey.Valkey, kafka.Kafka, minio.Minio)]
    with ThreadPoolExecutor() as threads:
        if arguments.action == "install":
            list(threads.map(lambda install: install(), [server_program, kafka.jvm, minio.program]))
        elif arguments.action == "start":
            for service in list(threads.map(lambda service: service.start(), services)):
                for name, value in service.settings.items():
                    print(f"export {name}={shlex.quote(value)}")
        else:
            for service in services:
                service.kill()
                shutil.rmtree(service.folder, ignore_errors=True)


if __name__ == "__main__":
    try:
        main()
    except (ServiceError, LonglineError) as error:
        sys.exit(str(error))
