#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Our siw completes an RDMA Read that a disconnect cuts short. Plain siw does not.
#
# needs: siw.ko
# guest: --timeout 150

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/nfs.sh"
. "$SELFTESTS/lib/sh/recovery.sh"
. "$SELFTESTS/lib/sh/sdp.sh"

has_lost_packets()
{
	[ "$(count_dropped)" -gt 0 ]
}

# The server fetches a write's data with an RDMA Read. If that Read never completes it holds
# its MR, and ib_core warns at the removal.
removal_amid_read()
{
	local data=$CASE_DIR/data writer

	topo_veth siw
	nfs_serve
	nfs_mount 3 "$PEER4"
	touch "$NFS_MOUNT/file"
	head -c 128K /dev/urandom >"$data"
	add_loss_chain
	nft add rule inet rdma_cm_test loss tcp dport "$NFS_PORT" meta length gt 1000 counter drop
	spawn dd if="$data" of="$NFS_MOUNT/file" oflag=direct bs=128K status=none
	writer=$!
	wait_for 20 has_lost_packets
	RDMA_DEV=siw_$PEER_NETDEV NETDEV=$PEER_NETDEV replace_device
	nft flush chain inet rdma_cm_test loss
	wait_for 60 has_ended "$writer"
	expect_eq "the server's checksum" "$(checksum <"$NFS_EXPORT/file")" "$(checksum <"$data")"
}

begin_test
run_case "an NFS server's device goes while a Read is unanswered" removal_amid_read
end_test
