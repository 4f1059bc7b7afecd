#!/bin/sh
# with-secrets.sh FILE COMMAND...: runs the command with the file's variables.
set -aeu
# shellcheck disable=SC1090
. "$1"
shift
exec "$@"
