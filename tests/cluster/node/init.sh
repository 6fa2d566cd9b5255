#!/usr/bin/env bash
# The sandbox's first process. It starts in the tools' folder, and lives until its standard input closes.
set -euo pipefail

# The machine's cgroups are not ours to change.
for folder in $(findmnt --raw --noheadings --output TARGET | grep '^/sys/fs/cgroup'); do
  mount -o remount,bind,ro "$folder"
done
for folder in /run /var/lib /var/log; do
  mount -t tmpfs -o mode=755 scratch "$folder"
done
mkdir /run/tools /run/bin "$HOME" "$TMPDIR"
# By the working directory, since our user may have no way through the folders above it.
mount --no-canonicalize --bind . /run/tools
mount -o remount,bind,ro /run/tools

hostname node
ip link set lo up
# A bridge with no ports: Kubernetes wants an address and a default route, and they lead nowhere.
ip link add node type bridge
ip address add 10.200.0.1/24 dev node
ip link set node up
ip route add default via 10.200.0.2

echo ready
read -r _ || true
