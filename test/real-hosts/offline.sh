#!/bin/sh
# Runs a command where loopback is the only network. Its processes have a table of their own, and all end with it.
# The inner shell stays, since the first process must reap those whose parent has gone.
exec unshare --map-root-user --net --pid --fork --kill-child --mount-proc sh -c 'ip link set lo up && "$@"; exit $?' - "$@"
