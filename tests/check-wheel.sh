#!/bin/sh
# Builds the wheel and uses it outside the checkout: first as a gateway would, then in full.
# With an argument, such as git+file://$PWD, it installs from there instead.
set -eu
root=$PWD uv=$PWD/.venv/bin/uv work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$uv" build --quiet --wheel --out-dir "$work"
source=${1:-file://$(ls "$work"/*.whl)}
cd "$work"
"$uv" venv --quiet --python "$root/.venv/bin/python" env
export VIRTUAL_ENV="$work/env" PATH="$work/env/bin:$PATH:/usr/sbin"

"$uv" pip install --quiet -c "$root/constraints.txt" "brinell @ $source"
python -c 'from importlib.util import find_spec as f; assert not f("sklearn") and not f("fastapi")'
brinell simulate --fault outer_race --out pump.csv
brinell diagnose pump.csv --bearing 6205 | grep 'Fault: outer race'
brinell train x.csv --out x 2>&1 | grep -F 'brinell[cloud]'

port=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
printf '[mqtt]\nport = %s\n[defaults]\nbearing = "6205"\n' "$port" >edge.toml
mosquitto -p "$port" 2>/dev/null &
broker=$!
brinell edge run 2>agent.log &
agent=$!
trap 'kill $agent $broker 2>/dev/null; rm -rf "$work"' EXIT
timeout 120 sh -c 'until grep -q Listening agent.log; do sleep 0.2; done'
timeout 60 python - "$port" <<'PYTHON'
import subprocess, sys
from paho.mqtt import subscribe

play = f"brinell simulate --config edge.toml --point pump --fault inner_race --seconds 10".split()
with subprocess.Popen(play) as sensor:
    answer = subscribe.simple("brinell/v1/points/pump/diagnosis", hostname="127.0.0.1", port=int(sys.argv[1]))
    sensor.terminate()
assert b'"fault":"inner_race"' in answer.payload, answer.payload
PYTHON

"$uv" pip install --quiet -c "$root/constraints.txt" "brinell[cloud] @ $source"
brinell demo --exit

# Every base dependency must come as a wheel for a 64-bit Raspberry Pi.
"$uv" pip compile --quiet --only-binary :all: --python-platform aarch64-manylinux_2_36 \
    -c "$root/constraints.txt" "$root/pyproject.toml" >/dev/null
echo "The wheel works."
