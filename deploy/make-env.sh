#!/bin/sh
# Writes the passwords that compose.yaml asks for to .env beside it. The volumes remember them, so it never overwrites.
set -eu

file=$(dirname "$0")/.env
if [ -e "$file" ]; then
    echo "$file exists, and is left as it is." >&2
    exit 0
fi
umask 077
for name in REDIS_PASSWORD MINIO_PASSWORD POSTGRES_PASSWORD GRAFANA_PASSWORD; do
    # Hexadecimal, so that it can stand in a URL.
    echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"
done >"$file"
