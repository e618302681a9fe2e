#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Channels, on rxe and on InfiniBand: they come up in a storm and go when idle, and no
# connection notices when they fail. The cases race ib_cm's timers, so the guest's clock counts
# instructions.
#
# needs: rdma_rxe.ko rdmacm
# guest: --count-instructions --cpus 1 --timeout 600

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/channels.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/ib_paths.sh"
. "$SELFTESTS/lib/sh/reconnect.sh"

readonly STORM=400 MANY_NET=198.18.0 ADDRESSES=12
# How long a QP stays when it is idle, and a channel whose set-up has failed.
readonly IDLE_SECONDS=2 DOWN_SECONDS=12
readonly TRACE=${TRACING}_channels

# checked_storm consumes what it reads, so the script has a trace instance of its own.
trace_channels()
{
	local instance

	for instance in "$TRACING" "$TRACE"; do
		mkdir "$instance"
		defer rmdir "$instance"
		printf '%s\n' ib_cma:icm_channel ib_cma:icm_hello >"$instance/set_event"
	done
}

count_traced()
{
	grep -c "$1" "$TRACE/trace" || true
}

expect_traced()
{
	grep -q "$1" "$TRACE/trace" || fail "no '$1' in: $(<"$TRACE/trace")"
}

await_idle()
{
	has_no_bundle_qp || pause $((IDLE_SECONDS + 1))
	wait_for 10 has_no_bundle_qp
}

# from_idle COMMAND...
from_idle()
{
	await_idle
	: >"$TRACE/trace"
	"$@"
}

# channel_case NAME COMMAND...
channel_case()
{
	run_case "$DRIVER: $1" from_idle "${@:2}"
}

# at_peer PROGRAM ADDRESS ARGUMENT...
at_peer()
{
	"$1" -d "$RDMA_DEV" -a "$ADDR4" -b "$2" ${PEER_NAMESPACE:+-n "$PEER_NAMESPACE"} "${@:3}"
}

# storm KIND N [COMMAND]
storm()
{
	at_peer checked_storm "$PEER4" "$@"
}

bring_channels_up()
{
	storm short 1 true
}

# count_sent_packets FILE...
count_sent_packets()
{
	awk 'NF == 1 || $1 == "sent" { n += $NF } END { print n }' "$@"
}

# is_bundled KIND ADDRESS
# Packets are counted from the middle of the storm. Half of the REQs, REPs and RTUs
# follow, and all DREQs and DREPs.
is_bundled()
{
	local counters=(/sys/class/net/cm{0,1}/statistics/tx_packets) messages=$((STORM * 7 / 2))
	local packets

	[ "$DRIVER" = rxe ] || counters=("$HCASIM"/hcas/hca{0,1}/1/counters)
	at_peer checked_storm "$2" "$1" "$STORM" "cat ${counters[*]} >$CASE_DIR/before"
	packets=$(count_sent_packets "${counters[@]}")
	packets=$((packets - $(count_sent_packets "$CASE_DIR/before")))
	echo "$packets packets for $messages messages"
	expect_at_most packets "$packets" $((messages / 2))
}

goes_when_idle()
{
	bring_channels_up
	[[ $(bundle_qps "$RDMA_DEV") && $(bundle_qps "$PEER_RDMA_DEV") ]] || fail "a QP is missing"
	await_idle
	expect_eq "channels that went" "$(count_traced 'from=UP input=IDLE')" 2
}

# opens_nothing N
opens_nothing()
{
	storm short "$1"
	has_no_bundle_qp
	expect_eq "steps of channels" "$(count_traced icm_channel)" 0
}

is_switched_off()
{
	defer write_parameter channels Y
	storm short "$STORM" "echo N >/sys/module/ib_cm/parameters/channels"
	from_idle opens_nothing "$STORM"
}

# prepare_loss [PERCENT]
# Set $lose to a command that drops all bundles from then on, or that share of all packets.
prepare_loss()
{
	local match=${1:+numgen inc mod 100 < $1}

	if [ "$DRIVER" = rxe ]; then
		# This rule matches nothing. It makes the table, which lasts until the case ends.
		drop udp length 0
		lose="nft 'add rule inet rdma_cm_test loss"
		lose+=" udp dport $ROCE_PORT ${match:-$BUNDLE} counter drop'"
	else
		# The oldest rule acts, and one without an opcode matches only MADs.
		defer wait_for_peer
		fault mads off delay_ms=0
		fault bundles off opcode=0x64
		lose="cd $HCASIM/faults; echo delay >mads/action; echo drop >bundles/action"
	fi
}

expect_loss()
{
	if [ "$DRIVER" = rxe ]; then
		[ "$(count_dropped)" != 0 ]
	else
		fault_has_hit bundles
	fi
}

loses_bundles_from_start()
{
	defer pause "$DOWN_SECONDS"
	prepare_loss
	sh -c "$lose"
	storm short "$STORM"
	expect_loss
	expect_traced to=PROBING
	expect_eq "channels that came up" "$(count_traced to=UP)" 0
}

loses_bundles_in_storm()
{
	defer pause "$DOWN_SECONDS"
	prepare_loss
	storm short "$STORM" "$lose"
	expect_loss
	expect_traced 'from=UP input=NO_ACK'
}

loses_packets()
{
	prepare_loss 2
	storm lossy "$STORM" "$lose"
	expect_loss
}

serve_storms()
{
	spawn "${AT_PEER[@]}" reconnect -d "$PEER_RDMA_DEV" -a "$PEER4" serve-storm "$PORT"
	server=$!
	wait_for 20 peer_has_ids 1
}

peer_has_ids()
{
	[ "$("${AT_PEER[@]}" rdma resource show cm_id link "$PEER_RDMA_DEV/1" | wc -l)" = "$1" ]
}

remove_device()
{
	if [ "$DRIVER" = rxe ]; then rdma link delete "$1"; else hca_off "$1"; fi
}

# restore_device DEVICE NETDEV IPV4 IPV6 [NAMESPACE]
restore_device()
{
	if [ "$DRIVER" = rxe ]; then
		rdma link add "$1" type rxe netdev "$2"
	else
		hca_on "$1"
		wait_active "$1"
		ipoib_up "$1" "${@:3}"
		wait_for_peer
	fi
}

# The server destroys an id at its DISCONNECTED, and exits at any event but the usual ones.
own_device_is_removed()
{
	serve_storms
	start_client hold "$PORT" "$STORM"
	defer restore_device "$RDMA_DEV" "$NETDEV" "$ADDR4" "$ADDR6"
	remove_device "$RDMA_DEV"
	wait $!
	expect_traced 'from=UP input=CLOSING'
	wait_for 10 peer_has_ids 1
	refute has_ended "$server"
}

peer_device_is_replaced()
{
	bring_channels_up
	remove_device "$PEER_RDMA_DEV"
	restore_device "$PEER_RDMA_DEV" "$PEER_NETDEV" "$PEER4" "$PEER6" "$PEER_NAMESPACE"
	expect_traced 'from=UP input=PEER_CLOSED'
	storm short "$STORM"
}

# count_failures REASON
count_failures()
{
	[[ $(rdmacm stats prometheus) =~ reason=\"$1\"[^\ ]*\ ([0-9]+) ]] &&
		echo "${BASH_REMATCH[1]}"
}

# Print the numbers of bundles that were dropped for each reason, and of DREPs taken.
count_outcomes()
{
	echo "$(count_failures MAD_TRUNCATED) $(count_failures MAD_BAD_HEADER)" \
		"$(count_failures MAD_BAD_LENGTH)" \
		"$(<"/sys/class/infiniband/$PEER_RDMA_DEV/ports/1/cm_rx_msgs/drep")"
}

# send_to_bundle_qp HEX...
send_to_bundle_qp()
{
	local qpn

	read -r qpn < <(bundle_qps "$PEER_RDMA_DEV")
	at_peer send_datagram "$PEER4" "$qpn" "$@"
}

# header LENGTH EPOCH
header()
{
	printf '7263 0000 %04x 0000 %s 00000000 00000000 00000000' "$1" "$2"
}

# Set $epoch to that of the peer's port. The first hello of a storm may come from either end.
find_peer_epoch()
{
	local sender="gid=::ffff:$PEER4"

	[ "$DRIVER" = rxe ] || sender="lid=$(port_lid hca1)"
	epoch=$(sed -n "/icm_hello.* $sender /{s/.*epoch=//p;q}" "$TRACE/trace")
}

# Each has a DREP for no connection, which only the last, well-formed one may deliver.
drops_malformed()
{
	local drep="00000000 00000011 01070203 00160000" epoch good before after i

	bring_channels_up
	find_peer_epoch
	good="$(header 40 "$epoch") $drep"
	read -ra before < <(count_outcomes)
	send_to_bundle_qp \
		"" "7263 0000" "$(header 44 "$epoch") $drep" "$(header 65535 "$epoch") $drep" \
		"0000${good#7263}" "$(header 40 "$(printf %08x $((0x$epoch ^ 1)))") $drep" \
		"$(header 0 "$epoch") $drep" "$(header 36 "$epoch") $drep" \
		"$(header 48 "$epoch") $drep ffffffff ffffffff" \
		"$good"
	read -ra after < <(count_outcomes)
	for i in "${!after[@]}"; do
		after[i]=$((after[i] - before[i]))
	done
	expect_eq "truncated, bad header, bad length, taken" "${after[*]}" "4 2 3 1"
}

# It is within the MTU but longer than a receive buffer, which may stop the QP.
survives_long_datagram()
{
	bring_channels_up
	send_to_bundle_qp "$(printf %02000d 0)"
	storm short "$STORM"
	pause "$DOWN_SECONDS"
}

# Without early copies there is no channel, so all go to QP 1, and any message that its ring
# drops costs a standard retransmission.
spreads_over_addresses()
{
	local i mac

	mac=$(<"/sys/class/net/$PEER_NETDEV/address")
	for ((i = 1; i <= ADDRESSES; i++)); do
		echo "address add $MANY_NET.$i/32 dev $PEER_NETDEV"
		echo "neighbour add $MANY_NET.$i dev $NETDEV lladdr $mac"
	done | ip -batch -
	ip route add "$MANY_NET.0/24" dev "$NETDEV" src "$ADDR4" table 4791
	wait_for 10 has_gid "$PEER_RDMA_DEV" "$MANY_NET.$ADDRESSES"
	set_parameter early_retries N
	at_peer checked_storm "$MANY_NET.1" spread "$ADDRESSES"
}

common_cases()
{
	channel_case "a few connections open no QP" opens_nothing 10
	channel_case "a storm is bundled" is_bundled short "$PEER4"
	channel_case "so is one over IPv6 with full private data" is_bundled full "$PEER6"
	channel_case "idle channels and their QPs go" goes_when_idle
	channel_case "channels are switched off in a storm" is_switched_off
	channel_case "all bundles are lost from the start" loses_bundles_from_start
	channel_case "all bundles are lost from the middle of a storm" loses_bundles_in_storm
	channel_case "malformed bundles are counted and dropped" drops_malformed
	channel_case "a datagram that is too long stalls no connect" survives_long_datagram
	channel_case "the peer's device is replaced" peer_device_is_replaced
	channel_case "removing a device disconnects its peers" own_device_is_removed
}

begin_test
trace_channels
topo_veth rxe
PEER_NAMESPACE='' AT_PEER=()
common_cases
channel_case "2% of all packets are lost" loses_packets
channel_case "requests to many addresses of a port do not overrun it" spreads_over_addresses
topo_clear
topo_ib peer
common_cases
end_test
