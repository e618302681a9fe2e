# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Idle connections between two guests on topo_cable, and the cable itself. Both guests call each
# function. Source lib.sh first.

# shellcheck source-path=SCRIPTDIR/../..
. "$SELFTESTS/lib/sh/storage.sh"

# Guest 0 runs rping's server, with its pid in $IDLE_RPING. Its client on guest 1 is stopped.
start_idle_rping()
{
	on_guest 0 spawn rping -s -a "$ADDR4" -p 7000
	# shellcheck disable=SC2034 # for the caller
	on_guest 0 printf -v IDLE_RPING %s "${!-}"
	on_guest 0 wait_listener 7000
	barrier
	if [ "$GUEST" = 1 ]; then
		spawn stdbuf -oL rping -c -a "$PEER4" -p 7000 -v >/run/rping.out
		wait_for 20 test -s /run/rping.out
		kill -STOP $!
	fi
	barrier
}

# attach_remote_nvme [OPTION]
# Guest 0 gets a disk from guest 1. Unless OPTION says otherwise, NVMe's own keepalive is slow.
attach_remote_nvme()
{
	use_configfs
	if [ "$GUEST" = 1 ]; then
		ADDRESS=$ADDR4 BACKING=/run/nvme-disk
		truncate -s "${DISK_MIB}M" $BACKING
		nvme_export
	fi
	defer barrier
	barrier
	ADDRESS=$PEER4 on_guest 0 nvme_connect "${1:-keep_alive_tmo=600}"
	barrier
}

nvme_state_is()
{
	[ "$(cat /sys/class/nvme/*/state)" = "$1" ]
}

pull_cable()
{
	barrier
	on_guest 1 nft "add table netdev cable; add chain netdev cable in \
		{ type filter hook ingress device $CABLE priority 0; policy drop; }"
	barrier
}

plug_cable()
{
	barrier
	on_guest 1 nft delete table netdev cable
	barrier
}
