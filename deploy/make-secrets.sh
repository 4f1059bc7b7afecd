#!/bin/sh
# Generates the passwords once, and a self-signed certificate. Each service mounts its own folder alone.
set -eu
cd /secrets
# An IPv6 address is written in brackets, as in a URL.
name=$(printf %s "${SERVER_NAME:-localhost}" | tr -d '[]\r')
case $name in
    *:*) kind=IP check=-checkip ;;
    *[!0-9.]*) kind=DNS check=-checkhost ;;
    *) kind=IP check=-checkip ;;
esac

# A certificate of our own is made anew if it does not fit the name. One that the user put there is left alone.
needs_certificate() {
    [ -e gateway/cert.pem ] || return 0
    openssl x509 -in proxy/cert.pem -noout -issuer -nameopt RFC2253 | grep -qx 'issuer=CN=brinell' || return 1
    openssl x509 -in proxy/cert.pem -noout "$check" "$name" | grep -q 'NOT match'
}
if needs_certificate; then
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj /CN=brinell \
        -addext "subjectAltName=$kind:$name,DNS:localhost,DNS:proxy,DNS:mosquitto,IP:127.0.0.1" \
        -keyout proxy/key.pem -out proxy/cert.pem
    chmod 644 proxy/key.pem
    cp proxy/key.pem proxy/cert.pem mosquitto/
    cp proxy/cert.pem gateway/
    echo "Made a certificate for $name. Give cert.pem to sensors and gateways."
fi

[ ! -e cloud/env ] || exit 0
secret() { openssl rand -hex 24; }
database=$(secret) cache=$(secret) agent=$(secret) sensor=$(secret) reader=$(secret)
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
