# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# SDP sockets, for tests to source after lib.sh.
#
# needs: sdp.ko

declare -rA SDP_CARRIER=([rxe]=roce [siw]=iwarp [hcasim]=ib)

# Load sdp, and check that it is the one just built.
load_sdp()
{
	modprobe sdp
	expect_eq "the loaded sdp" "$(module_origin sdp)" ours
}

# enable_sdp NAMESPACE
enable_sdp()
{
	ip netns exec "$1" sysctl -qw net.sdp.enabled=1
}

# Record SDP's failure tracepoint in the trace instance that lib/c/socket_suite.c reads.
trace_sdp()
{
	local dir=/sys/kernel/tracing/instances/sdp_test

	mkdir $dir
	defer rmdir $dir
	echo sdp:sdp_failure >$dir/set_event
}

# run_sdp PROGRAM [CASE]...
# Run a socket suite, with its servers at the topology's other end.
run_sdp()
{
	run_tap "$1 on $DRIVER" "$1" "${SDP_CARRIER[$DRIVER]}" "$PEER4" "$PEER6" "${@:2}"
}

# removal_cases
# Run the cases of device removal. They need topo_single, whose device is deleted and added again.
removal_cases()
{
	BREAK="rdma link delete $RDMA_DEV" \
		RESTORE="rdma link add $RDMA_DEV type $DRIVER netdev $NETDEV" \
		run_sdp sdp_beyond_tcp removal:
}

add_loss_chain()
{
	nft -f - <<-END
		add table inet rdma_cm_test
		add chain inet rdma_cm_test loss { type filter hook input priority 0; }
	END
	defer drop_clear
}

# lossy_transfer MATCH...
# Transfer data in random sizes, while every 150th packet that matches is dropped.
lossy_transfer()
{
	add_loss_chain
	nft add rule inet rdma_cm_test loss "$@" numgen inc mod 150 149 counter drop
	sdp_load "${SDP_CARRIER[$DRIVER]}" "$PEER4" "$PEER6" "random sizes both ways"
	[ "$(count_dropped)" -gt 0 ] || fail "no packet was lost"
}
