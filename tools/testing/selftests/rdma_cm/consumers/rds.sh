#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# RDS, which does not run on iWARP, between two guests on rxe. Its listener
# lasts as long as its module, so a server that goes away needs its own kernel.
#
# needs: rdma_rxe.ko rds_rdma.ko
# guest: --pair --timeout 200

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/recovery.sh"

readonly RDS_BYTES=$((128 << 10))

load_rds()
{
	modprobe rds_rdma
	defer unload rds_rdma
	barrier
}

# transfer SENDING_GUEST ADDRESS PEER
transfer()
{
	local data=$SYNC_DIR/rds.$1

	if [ "$GUEST" = "$1" ]; then
		head -c "$RDS_BYTES" /dev/urandom >"$data"
		barrier
		spawn rds_copy send "$2" "$3" "$data"
		barrier
		stop $!
	else
		rm -f "$CASE_DIR/received"
		spawn rds_copy receive "$2" "$3" "$CASE_DIR/received"
		wait_for 20 test -e "$CASE_DIR/received"
		barrier
		wait $!
		cmp "$CASE_DIR/received" "$data"
		barrier
	fi
	barrier
}

# both_ways ADDRESS PEER
both_ways()
{
	transfer 0 "$@"
	transfer 1 "$@"
}

outlives_server()
{
	local refusals

	load_rds
	both_ways "$@"
	refusals=$(count_refusals)
	barrier
	on_guest 1 unload rds_rdma
	on_guest 0 wait_for 30 refused_since "$refusals"
	barrier
	on_guest 1 modprobe rds_rdma
	both_ways "$@"
}

outlives_device()
{
	load_rds
	both_ways "$@"
	on_guest 1 replace_device
	both_ways "$@"
}

begin_test
topo_cable rxe
run_case "RDS over IPv4 moves data, and reconnects to a server that went away" \
	outlives_server "$ADDR4" "$PEER4"
run_case "RDS over IPv6 moves data, loses its device, and works on a new one" \
	outlives_device "$ADDR6" "$PEER6"
end_test
