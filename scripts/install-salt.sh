#!/bin/sh
# Installs the pinned releases of Salt, the Python linters and a Salt extension into .venvs. PYTHON must be 3.10 or 3.11.
set -eu
cd "$(dirname "$0")/.."

find_python() {
  for candidate in ${PYTHON:-} python3.11 python3.10 python3; do
    "$candidate" -c 'import sys, venv; sys.exit(sys.version_info[:2] not in ((3, 10), (3, 11)))' 2>/dev/null || continue
    echo "$candidate"
    return
  done
  echo 'Salt 3006 needs Python 3.10 or 3.11. Install one, and name it in PYTHON if it is not on PATH.' >&2
  exit 1
}

install() {
  pins=scripts/requirements/$1.txt
  cmp -s "$pins" ".venvs/$1/pins.txt" && return
  python=$(find_python)
  "$python" -m venv ".venvs/$1"
  # Each file pins every package, so nothing is left to resolve.
  ".venvs/$1/bin/pip" install --quiet --disable-pip-version-check --no-deps -r "$pins"
  cp "$pins" ".venvs/$1/pins.txt"
}

install salt-3008 &
first=$!
install salt-3006
install lint
install saltext
wait "$first"
