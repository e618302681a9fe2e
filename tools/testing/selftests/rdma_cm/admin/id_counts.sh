#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The numbers of ids that the kernel keeps for "rdmacm stats" agree with "rdmacm show",
# and neither command needs more memory for more ids.
#
# needs: rdma_rxe.ko
# guest: --timeout 150

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/rdmacm.sh"
. "$SELFTESTS/lib/sh/storage.sh"

# counted [PREFIX]...
# Both this and listed() print sorted lines of: state, device or "-", owner and count.
counted()
{
	"$@" rdmacm stats | awk '$1 == "ids" { print $2, $3 == "link" ? $4 : "-", $(NF - 2), $NF }' |
		sort
}

# listed [PREFIX]...
listed()
{
	"$@" rdmacm show | awk '{
		device = "-"
		for (i = 2; i < NF; i++) {
			if ($i == "link") { device = $(i + 1); sub("/.*", "", device) }
			if ($i == "owner") owner = $(i + 1)
		}
		count[$1 " " device " " owner]++
	} END { for (key in count) print key, count[key] }' | sort
}

has_counts()
{
	local line

	counts=$(counted)
	[ "$counts" = "$(listed)" ] || return 1
	for line; do
		grep -qx "$line" <<<"$counts" || return 1
	done
}

# expect_counts [LINE]...
# The counts must be those of the listing, and include these lines.
expect_counts()
{
	eventually 10 has_counts "$@" || fail "wanted: $*; counted: $counts; listed: $(listed)"
}

has_none()
{
	has_counts && [ -z "$counts" ]
}

# reach STEP
# Have id_states go on until it has done that step.
reach()
{
	local step

	[ -n "${progress-}" ] || {
		mkfifo "$CASE_DIR/progress"
		id_states -d "$RDMA_DEV" -a "$ADDR4" -b "$PEER4" >"$CASE_DIR/progress" &
		holder=$!
		defer stop "$holder"
		exec {progress}<"$CASE_DIR/progress"
		read -r -u "$progress" step
	}
	while [ "${step-}" != "$1" ]; do
		kill -USR1 "$holder"
		read -r -u "$progress" step
	done
}

follow_the_ids()
{
	reach created
	expect_counts "bound - id_states 1" "listening - id_states 1" \
		"bound $RDMA_DEV id_states 1" "listening $PEER_RDMA_DEV id_states 1" \
		"connecting $RDMA_DEV id_states 1" "requested $PEER_RDMA_DEV id_states 1" \
		"established $RDMA_DEV id_states 1" "established $PEER_RDMA_DEV id_states 1"
	reach changed
	expect_counts "route-resolved $RDMA_DEV id_states 1" "failed $RDMA_DEV id_states 1" \
		"disconnected $PEER_RDMA_DEV id_states 1" "bound $PEER_RDMA_DEV id_states 1"
	reach renamed
	expect_counts "listening - renamed 1"
	reach threads
	expect_counts "bound $RDMA_DEV even 300" "bound $RDMA_DEV odd 300"
	reach destroyed
	expect_counts "bound $RDMA_DEV renamed 1"
	[[ $counts != *failed* && $counts != *odd* ]] || fail "destroyed ids are counted: $counts"
	stop "$holder"
	wait_for 10 has_none
}

bytes_read_by_stats()
{
	{ LD_PRELOAD=$BUILT/preload_received.so rdmacm stats >/dev/null; } 2>&1
}

does_not_grow()
{
	local few

	reach destroyed
	few=$(bytes_read_by_stats)
	((few > 0)) || fail "the bytes were not counted"
	reach more
	expect_counts "bound $RDMA_DEV renamed 1001"
	expect_eq "what is read with 1,000 more ids" "$(bytes_read_by_stats)" "$few"
	json_is "len(j) > 1000 and len({i['id'] for i in j}) == len(j)" \
		prlimit --data=$((1 << 20)) rdmacm -j show
}

kernel_consumer()
{
	# shellcheck disable=SC2034 # for nvme_attach
	local ADDRESS=$PEER4 BACKING=$CASE_DIR/disk

	use_configfs
	defer_mount -t tmpfs tmpfs "$CASE_DIR"
	truncate -s "${DISK_MIB}M" "$BACKING"
	nvme_attach
	expect_counts "listening $PEER_RDMA_DEV nvmet_rdma 1"
	has_all "$counts" "established $RDMA_DEV nvme_rdma " \
		"established $PEER_RDMA_DEV nvmet_rdma "
}

# The id that looks for a proxy counts for the owner of the id that connects.
resolver_id()
{
	ip route add 198.51.100.0/24 dev "$NETDEV"
	defer ip route delete 198.51.100.0/24
	rdmacm proxy add "$PEER4/32" via 198.51.100.9
	defer rdmacm proxy flush
	spawn rping -c -a "$PEER4" -p 7000
	expect_counts "connecting $RDMA_DEV rping 1" "resolving-addr .* rping 1"
}

namespaces()
{
	local inside=(nsenter --net=/run/netns/counts)

	ip netns add counts
	defer ip netns delete counts
	reach created
	expect_eq "the counts of a new namespace" "$(counted "${inside[@]}")" ""
	spawn "${inside[@]}" rping -s -a 0.0.0.0 -p 7000
	wait_for 20 "${inside[@]}" sh -c "rdmacm show | grep -q ^listening"
	expect_eq "its counts" "$(counted "${inside[@]}")" "listening - rping 1"
	expect_eq "its listing" "$(listed "${inside[@]}")" "listening - rping 1"
	expect_counts "listening - id_states 1"
	[[ $counts != *rping* ]] || fail "another namespace's id is counted: $counts"
}

has_none_on()
{
	has_counts && [[ $counts != *" $1 "* ]]
}

device_changes()
{
	local removal

	reach created
	rdma dev set "$PEER_RDMA_DEV" name other
	defer remove_rdma_device other
	expect_counts "listening other id_states 1"
	# The removal may last until the program has closed the device.
	spawn rdma link delete other
	removal=$!
	wait_for 20 has_none_on other
	expect_counts "listening - id_states 1" "bound $RDMA_DEV id_states 1"
	stop "$holder"
	wait "$removal"
	wait_for 10 has_none
}

begin_test
topo_veth rxe
run_case "through changes of state, device and name, and destroy" follow_the_ids
run_case "1,000 more ids cost stats no reading, and show no memory" does_not_grow
run_case "a kernel consumer's ids" kernel_consumer
run_case "a resolver id" resolver_id
run_case "each namespace counts its own" namespaces
run_case "a device is renamed and removed" device_changes
end_test
