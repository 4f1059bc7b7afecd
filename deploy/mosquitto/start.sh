#!/bin/sh
# Mosquitto wants its passwords hashed, in files that are its own.
set -eu
install -m 600 /secrets/mosquitto/users /mosquitto/data/passwords
install -m 600 /deploy/mosquitto/acl /mosquitto/data/acl
mosquitto_passwd -U /mosquitto/data/passwords
exec mosquitto -c /deploy/mosquitto/mosquitto.conf
