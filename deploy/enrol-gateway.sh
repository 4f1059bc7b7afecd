#!/bin/sh
# Gives the bundled agent its token, once.
set -eu
if ! grep -q BRINELL_TOKEN /secrets/gateway/env; then
    token=$(brinell cloud token issue local --role gateway)
    echo "BRINELL_TOKEN=$token" >>/secrets/gateway/env
fi
