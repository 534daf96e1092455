#!/bin/sh
# A whole exec: backend, which hands the launch to the JIT of another cuberef:
#
#     cuberef diff FILE --against "exec:examples/backend.sh build/cuberef"
set -eu
cuberef=$1
folder=$2

# A backend says what it lacks, and exits with 77.
if ! grep -q '"protocol": 1,' "$folder/request.json"; then
    echo "this backend speaks only version 1 of the protocol"
    exit 77
fi

# Each of these fields is on a line of its own.
field() { sed -n "s/^  \"$1\": \"\{0,1\}\([a-z0-9]*\).*/\1/p" "$folder/request.json"; }

exec "$cuberef" run "$folder/kernel.cube" --engine jit --out "$folder/out" \
    --profile "$(field profile)" --plane "$(field plane)" --bounds "$(field bounds)"
