#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The kernel's consumers carry checked data over native InfiniBand, from one HCA
# through the switch to another.
#
# needs: ibsrpdm
# long guest: --modules stock --timeout 150
# guest: --timeout 150

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/nfs.sh"
. "$SELFTESTS/lib/sh/storage.sh"

readonly RC_SEND_FIRST=0x00 RC_SEND_ONLY=0x04 RC_SEND_WITH_INVALIDATE=0x17 UD_SEND=0x64

# crosses BYTES COMMAND...
# The switch must carry that much to each end while the command runs.
crosses()
{
	local there back

	there=$(switch_counter hca1 bytes_out)
	back=$(switch_counter hca0 bytes_out)
	"${@:2}"
	there=$(($(switch_counter hca1 bytes_out) - there))
	back=$(($(switch_counter hca0 bytes_out) - back))
	[[ $there -ge $1 && $back -ge $1 ]] || fail "$there and $back bytes crossed, not $1"
}

next_psns()
{
	rdma resource show qp type RC | grep -o "sq-psn [0-9]*"
}

# has_sent_since PSNS
has_sent_since()
{
	[ "$(next_psns)" != "$1" ]
}

# needs_cable COMMAND...
# The command's request gets its answer only once the cable is back.
needs_cable()
{
	local psns reader

	cable_pull hca1
	fault sends count "opcode=$RC_SEND_ONLY"
	defer replug
	psns=$(next_psns)
	spawn "$@"
	reader=$!
	wait_for 20 has_sent_since "$psns"
	refute fault_has_hit sends
	refute has_ended "$reader"
	replug
	wait "$reader"
	fault_has_hit sends
}

replug()
{
	port_is ACTIVE hca1 || cable_plug hca1
	wait_active hca1
}

# ping compares what comes back with what it sent.
pings()
{
	ping -n -c5 -i0.01 -W10 -M "do" -s "$2" -p 0123456789abcdef "$1" | tee "$CASE_DIR/output"
	grep -q " 5 received" "$CASE_DIR/output"
	refute grep -E "wrong data|DUP" "$CASE_DIR/output"
}

answers()
{
	ping -q -n -c1 -W"${2:-1}" "$1" >/dev/null
}

# ipoib MODE MTU OPCODE
ipoib()
{
	local size=$(($2 - 48))

	ipoib_mode "$NETDEV" "$1"
	ipoib_mode "$PEER_NETDEV" "$1" "$PEER_NAMESPACE"
	ip link set "$NETDEV" mtu "$2"
	ip -n "$PEER_NAMESPACE" link set "$PEER_NETDEV" mtu "$2"
	ip neighbour flush dev "$NETDEV"
	ip -n "$PEER_NAMESPACE" neighbour flush dev "$PEER_NETDEV"
	wait_for_peer

	fault packets count "opcode=$3"
	crosses $((5 * size)) pings "$PEER4" "$size"
	crosses $((5 * size)) pings "$PEER6" "$size"
	fault_has_hit packets 20

	cable_pull hca1
	defer replug
	refute answers "$PEER4" 0.3
	replug
	wait_for 20 answers "$PEER4" 0.3
}

read_file()
{
	dd if="$NFS_MOUNT/file" iflag=direct bs=1M status=none | cmp - "$NFS_EXPORT/file"
}

# The server is at this end, and the client in the peer's namespace.
nfs()
{
	nfs_serve
	"${AT_PEER[@]}" mount -t nfs -o "vers=4.2,port=$NFS_PORT,proto=rdma,retry=0" \
		"$ADDR4:/" "$NFS_MOUNT"
	defer umount "$NFS_MOUNT"
	fault invalidations count opcode="$RC_SEND_WITH_INVALIDATE"
	crosses $((NFS_FILE_MIB << 20)) nfs_round_trip
	fault_has_hit invalidations
	needs_cable read_file
}

# The initiator, on hca0, learns of the target from the SA and the target's own agent.
srp()
{
	local initiator target acl description lun

	BACKING=$CASE_DIR/disk
	defer_mount -t tmpfs tmpfs "$CASE_DIR"
	truncate -s "${DISK_MIB}"M "$BACKING"
	modprobe ib_srpt
	modprobe ib_srp reconnect_delay=1 fast_io_fail_tmo=60
	initiator=$(port_guid hca0)
	target=$(port_gid hca1)
	target=${target//:/}
	scsi_export srpt "0x$target"
	acl=$PORTAL_GROUP/acls/0x0000000000000000${initiator#0x}
	defer_mkdir "$acl" "$acl/lun_0"
	defer_link "$PORTAL_GROUP/lun/lun_0" "$acl/lun_0/disk"
	put 1 "$PORTAL_GROUP/enable"
	defer put 0 "$PORTAL_GROUP/enable"

	wait_for 30 finds_target "$target"
	fault_cm requests count req
	put "$description,queue_size=16,ch_count=1" /sys/class/infiniband_srp/srp-hca0-1/add_target
	wait_for 30 find_disk
	lun=$(readlink "/sys/block/${DISK##*/}/device")
	lun=${lun##*/}
	defer srp_disconnect "${lun%%:*}"
	fault_has_hit requests
	expect_eq "ids of rdma_cm" "$(count_ids)" 0

	crosses $((DISK_MIB << 20)) write_and_read_back
	needs_cable read_back
}

# finds_target GID
# Set $description to what ib_srp needs to know.
finds_target()
{
	local umad

	umad=$(ls /sys/class/infiniband/hca0/device/infiniband_mad)
	description=$(ibsrpdm -c -d "/dev/infiniband/umad${umad##*umad}" | grep "dgid=$1")
}

begin_test
# With this subnet timeout, a QP waits half a second for an acknowledgement.
topo_ib peer "subnet_timeout 16"
run_case "IPoIB in datagram mode" ipoib datagram 2044 $UD_SEND
run_case "NFS/RDMA" nfs
run_case "SRP through ib_cm" srp
run_case "IPoIB in connected mode" ipoib connected 65520 $RC_SEND_FIRST
end_test
