#!/usr/bin/env bash
# isolate.sh SCRATCH FOLDER… -- COMMAND…
#
# The first process of fresh user, network, mount and PID namespaces. It runs COMMAND with only
# loopback, and with SCRATCH as /tmp and /etc, which hides the machine's agent settings and
# sockets. Each FOLDER stays where it is, even under /tmp.
set -euo pipefail
[[ $$ == 1 ]] || { echo "isolate.sh must run under unshare" >&2; exit 2; }

scratch=$1
shift
mkdir "$scratch/etc"
cp -RP /etc/alternatives /etc/ld.so.cache "$scratch/etc/" 2>/dev/null || true
echo "root:x:0:0::/tmp:/bin/bash" >"$scratch/etc/passwd"
echo "127.0.0.1 localhost" >"$scratch/etc/hosts"
while [[ $1 != -- ]]; do
    if [[ $1 == /tmp/* ]]; then
        mkdir -p "$scratch/${1#/tmp/}"
        mount --bind "$1" "$scratch/${1#/tmp/}"
    fi
    shift
done
shift

ip link set lo up
mount --rbind "$scratch" /tmp
mount --bind /tmp/etc /etc
cd /tmp
# Not exec: this shell has to collect orphans.
"$@"
exit $?
