#!/bin/sh
# Generates the passwords and a self-signed certificate, once. Each service mounts its own folder alone.
set -eu
cd /secrets
[ ! -e cloud/env ] || exit 0
secret() { openssl rand -hex 24; }
database=$(secret) cache=$(secret) agent=$(secret) sensor=$(secret) reader=$(secret)

openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj /CN=brinell \
    -addext "subjectAltName=DNS:${SERVER_NAME:-localhost},DNS:localhost,DNS:proxy,DNS:mosquitto,IP:127.0.0.1" \
    -keyout proxy/key.pem -out proxy/cert.pem
chmod 644 proxy/key.pem
cp proxy/key.pem proxy/cert.pem mosquitto/
cp proxy/cert.pem gateway/

echo "$database" >postgres/password
echo "requirepass $cache" >redis/password.conf
printf 'agent:%s\nsensor:%s\nreader:%s\n' "$agent" "$sensor" "$reader" >mosquitto/users
printf 'BRINELL_MQTT_PASSWORD=%s\n' "$agent" >gateway/env
printf 'BRINELL_MQTT_PASSWORD=%s\n' "$sensor" >gateway/sensor-env
# Last, as it marks the work done.
cat >cloud/env <<END
BRINELL_DATABASE_URL=postgresql://brinell:$database@postgres:5432/brinell
BRINELL_REDIS_URL=redis://:$cache@redis:6379/0
END
