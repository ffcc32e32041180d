#!/bin/sh
# Installs longline and its locked dependencies into a new virtual environment. The image is built by this script.
set -eu

prefix=${1:?usage: install.sh FOLDER}
checkout=$(cd "$(dirname "$0")/.." && pwd)

"${PYTHON:-python3}" -m venv "$prefix"
install() { "$prefix/bin/python" -m pip install --quiet --no-cache-dir --disable-pip-version-check --no-compile "$@"; }

# The base image has no compiler.
install --require-hashes --only-binary :all: --requirement "$checkout/requirements/base.txt"
install --no-deps "$checkout"
"$prefix/bin/python" -m pip check

# The roles cannot write here, and hashes stay valid when a copy of the image changes the files' times.
"$prefix/bin/python" -m compileall -q -f -j 0 --invalidation-mode unchecked-hash "$prefix/lib"
"$prefix/bin/longline" --version
