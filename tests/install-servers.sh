#!/bin/sh
# Installs the Debian programs that the tests start, if they are missing.
set -eu
PATH=$PATH:/usr/sbin
missing=
for pair in mosquitto:mosquitto redis-server:redis-server chromium:chromium nginx:nginx-light \
    docker-compose:docker-compose openssl:openssl curl:curl; do
    command -v "${pair%%:*}" >/dev/null || missing="$missing ${pair##*:}"
done
ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 || missing="$missing postgresql"
[ -n "$missing" ] || exit 0

echo "The tests need:$missing"
[ "$(id -u)" = 0 ] && sudo= || sudo=sudo
$sudo apt-get update -qq
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
