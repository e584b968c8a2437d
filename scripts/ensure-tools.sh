#!/bin/sh
# Installs the build tools if this checkout does not have them yet.
set -eu
cd "$(dirname "$0")/.."
[ -x node_modules/.bin/tsx ] && [ -e node_modules/@brine/values ] && exit 0
# Under `npm install -g` from a git URL, the outer command's settings would send this install elsewhere.
unset npm_config_global npm_config_prefix npm_config_location npm_config_install_links npm_config_dry_run
npm ci --ignore-scripts --include=dev --no-audit --no-fund --loglevel=error >&2
