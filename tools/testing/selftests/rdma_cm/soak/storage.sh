#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# NFS, NVMe-oF, SDP and short connections at once, for $SOAK_MINUTES, while 2% of the
# packets are lost, links flap, devices are replaced and memory runs short. This group is
# only for "make soak".
#
# needs: siw.ko rdma_rxe.ko
# guest: --threads multi --memory 2048 --timeout 2700

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/nfs.sh"
. "$SELFTESTS/lib/sh/recovery.sh"
. "$SELFTESTS/lib/sh/sdp.sh"
. "$SELFTESTS/lib/sh/storage.sh"

readonly MINUTES=${SOAK_MINUTES:-30} CONNECTIONS_A_MINUTE=6667
readonly CALM_SECONDS=${SOAK_CALM:-40} RECOVERY_SECONDS=180
readonly BLOCK=128K SLAB_SLACK_KIB=2048 SPARE_MEMORY_KIB=$((128 << 10))
CASE_TIMEOUT=$((60 * MINUTES + 600))

declare -A workers

# check_block NAME FILE
# False if the device gives an error. Wrong data ends the worker.
check_block()
{
	local data=$CASE_DIR/$1.data

	head -c "$BLOCK" /dev/urandom >"$data"
	dd if="$data" of="$2" oflag=direct conv=notrunc,nocreat bs="$BLOCK" status=none &&
		dd if="$2" of="$data.back" iflag=direct bs="$BLOCK" count=1 status=none || return
	[ "$(checksum <"$data.back")" = "$(checksum <"$data")" ] || { echo "$1: wrong data"; exit 1; }
}

# A hard mount waits, and never fails.
use_nfs()
{
	local count=0

	while check_block nfs "$NFS_MOUNT/file"; do
		echo $((++count)) 1<>"$1"
		pause 0.3
	done
}

# The disk disappears when the client's device is removed.
use_nvme()
{
	local count=0

	while pause 0.3; do
		! find_disk || ! check_block nvme "$DISK" || echo $((++count)) 1<>"$1"
	done
}

# start_worker NAME COMMAND...
# It gets the file for its count of successes as its last argument.
start_worker()
{
	echo 0 >"$CASE_DIR/$1"
	spawn "${@:2}" "$CASE_DIR/$1"
	workers[$1]=$!
}

successes()
{
	echo "$(<"$CASE_DIR/$1")"
}

# has_passed NAME COUNT
has_passed()
{
	has_ended "${workers[$1]}" || [ "$(successes "$1")" -gt "$2" ]
}

expect_progress()
{
	local name

	for name in "${!workers[@]}"; do
		wait_for "$RECOVERY_SECONDS" has_passed "$name" "$(successes "$name")"
		refute has_ended "${workers[$name]}"
	done
}

attach_nvme()
{
	# shellcheck disable=SC2154 # it is process.sh's
	attach_depth=${#deferred[@]}
	nvme_attach
}

replace_devices()
{
	local netdev

	for netdev; do
		RDMA_DEV=${DRIVER}_$netdev NETDEV=$netdev replace_device
	done
	run_deferred "$attach_depth"
	attach_nvme
}

flap_link()
{
	ip link set "$PEER_NETDEV" down
	pause 3
	ip link set "$PEER_NETDEV" up
	ip route replace "$ADDR4" dev "$PEER_NETDEV" src "$PEER4" table 4791
	wait_for 20 ping -q -c1 -W1 -I "$ADDR4" "$PEER4" >/dev/null
	# rxe has now stopped QPs for good: all of those at the far end, and each one here
	# that tried to send.
	[ "$DRIVER" != rxe ] || replace_devices "$NETDEV" "$PEER_NETDEV"
}

memory_kib()
{
	awk -v name="$1:" '$1 == name { print $2 }' /proc/meminfo
}

squeeze_memory()
{
	dd if=/dev/zero of=/dev/null bs=$(($(memory_kib MemAvailable) - SPARE_MEMORY_KIB))K count=4 \
		iflag=fullblock status=none
}

lose_packets()
{
	add_loss_chain
	nft add rule inet rdma_cm_test loss iifname "{ $NETDEV, $PEER_NETDEV }" \
		meta l4proto "{ tcp, udp }" "numgen random mod 100 < 2" counter drop
}

# soak DRIVER SECONDS
soak()
{
	local end=$((SECONDS + $2)) turn=0 name
	local faults=(flap_link "replace_devices cm0" squeeze_memory "replace_devices cm1")

	topo_veth "$1"
	defer_mount -t tmpfs tmpfs "$CASE_DIR"
	ADDRESS=$PEER4 BACKING=$CASE_DIR/disk
	truncate -s "${DISK_MIB}M" "$BACKING"
	nfs_serve
	nfs_mount 3 "$PEER4"
	touch "$NFS_MOUNT/file"
	lose_packets
	start_worker nfs use_nfs
	start_worker nvme use_nvme
	start_worker sockets connection_churn sockets "$PEER4"
	# siw cannot connect with a made-up QP number.
	[ "$1" != rxe ] || start_worker ids connection_churn ids "$PEER4"
	attach_nvme

	expect_progress
	while [ "$SECONDS" -lt "$end" ]; do
		pause "$CALM_SECONDS"
		echo "$SECONDS s: ${faults[turn % 4]}"
		${faults[turn++ % 4]}
		expect_progress
	done
	echo "$1: $turn faults, $(count_dropped) packets lost" >>"$tally"
	for name in "${!workers[@]}"; do
		echo "$1: $(successes "$name") $name" >>"$tally"
	done
}

has_enough_connections()
{
	[ "$(awk '$3 == "ids" || $3 == "sockets" { n += $2 } END { print n + 0 }' "$tally")" -ge \
	  $((MINUTES * CONNECTIONS_A_MINUTE)) ]
}

slab_kib()
{
	local cache

	echo 3 >/proc/sys/vm/drop_caches
	for cache in /sys/kernel/slab/*/shrink; do
		echo 1 >"$cache"
	done
	memory_kib SUnreclaim
}

slab_is_back()
{
	[ "$(slab_kib)" -le $((slab_before + SLAB_SLACK_KIB)) ]
}

begin_test
use_configfs
modprobe sdp
# The first use of each module and file takes memory that stays.
tally=/dev/null
run_case "warming up on rxe" soak rxe 0
run_case "warming up on siw" soak siw 0
slab_before=$(slab_kib)
cp /proc/slabinfo "$RESULTS/slabinfo.before"

tally=$RESULTS/tally
run_case "$((MINUTES * 40)) s on rxe" soak rxe $((MINUTES * 40))
run_case "$((MINUTES * 20)) s on siw" soak siw $((MINUTES * 20))
tap_diagnose "$tally"
run_case "at least $((MINUTES * CONNECTIONS_A_MINUTE)) short connections" has_enough_connections
run_case "slab use is back where it began" wait_for 90 slab_is_back
echo "# unreclaimable slab: $slab_before KiB before, $(slab_kib) KiB after"
cp /proc/slabinfo "$RESULTS/slabinfo.after"
end_test
