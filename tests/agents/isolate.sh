#!/usr/bin/env bash
# isolate.sh SCRATCH FOLDER… -- COMMAND…
#
# The first process of fresh network, mount and PID namespaces. It runs COMMAND with only loopback,
# and with SCRATCH as /tmp, /etc and /root, which hides the machine's agent settings and sockets.
# Each FOLDER stays where it is, even under /tmp or /root.
set -euo pipefail
[[ $$ == 1 ]] || { echo "isolate.sh must run under unshare" >&2; exit 2; }

scratch=$1
shift
chmod 1777 "$scratch"
mkdir "$scratch/etc" "$scratch/root"
cp -RP /etc/alternatives /etc/ld.so.cache "$scratch/etc/" 2>/dev/null || true
printf '%s::/tmp:/bin/bash\n' root:x:0:0 user:x:1000:1000 >"$scratch/etc/passwd"
echo "127.0.0.1 localhost" >"$scratch/etc/hosts"
while [[ $1 != -- ]]; do
    if [[ $1 == /tmp/* || $1 == /root/* ]]; then
        mkdir -p "$scratch/${1#/tmp/}"
        mount --bind "$1" "$scratch/${1#/tmp/}"
    fi
    shift
done
shift

ip link set lo up
mount --rbind "$scratch" /tmp
mount --bind /tmp/etc /etc
mount --rbind /tmp/root /root
cd /tmp
# Not exec: this shell has to collect orphans.
"$@"
exit $?
