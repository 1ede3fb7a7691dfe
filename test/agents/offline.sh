#!/bin/sh
# Runs a command within `unshare -rn`, with only loopback up. It fails if anything tried to reach the outside.
ip link set lo up || exit
"$@"
status=$?
# The column is OutNoRoutes.
attempts=$(awk '/^Ip: [0-9]/ { print $13 }' /proc/net/snmp)
[ "$attempts" = 0 ] && exit $status
echo "$attempts packets were sent to the outside" >&2
exit 99
