# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Port mappers and their users, for tests to source after lib.sh.
#
# needs: siw.ko rdmapmd iwpmd

readonly MAPPER_PORT=3935
# The first byte of each kind of datagram about IPv4.
declare -rA PM_TYPE=([request]=0x04 [accept]=0x14 [ack]=0x24 [deny]=0x34)

# has_line FILE PATTERN [COUNT]
has_line()
{
	local line found=0

	while IFS= read -r line; do
		[[ ! $line =~ $2 ]] || found=$((found + 1))
	done <"$1"
	[ $found -ge "${3:-1}" ]
}

bring_online()
{
	echo 1 >"$1"
}

# The stock iw_cm crashes if the daemon answers a request before its sender has begun to
# wait. That cannot happen on one CPU without preemption, so take the others offline.
protect_stock_from_mapper()
{
	local online

	[ "$MODULES" = stock ] || return 0
	for online in /sys/devices/system/cpu/cpu[1-9]*/online; do
		[[ -e $online && $(<"$online") == 1 ]] || continue
		echo 0 >"$online"
		defer bring_online "$online"
	done
}

# start_mapper [LINE]...
# Start rdmapmd with these lines as its configuration. It has only the capability of its
# systemd unit, or those in $MAPPER_CAPS. It runs in the network namespace $MAPPER_IN if
# that is set, and in a user namespace of its own if $MAPPER_CONFINED is. Sets $mapper to
# its pid, and $mapper_config and $mapper_log to its files. It ends with the case at the
# latest.
start_mapper()
{
	local base=$CASE_DIR/mapper${MAPPER_IN-}

	mapper_config=$base.conf mapper_log=$base.log
	printf '%s\n' "$@" >"$mapper_config"
	: >"$mapper_log"
	spawn ${MAPPER_IN:+nsenter "--net=/run/netns/$MAPPER_IN"} \
		${MAPPER_CONFINED:+unshare --user --map-root-user} \
		setpriv --bounding-set "${MAPPER_CAPS:--all,+net_admin}" \
		rdmapmd --config "$mapper_config" --state "$base.state" 2>>"$mapper_log"
	mapper=$!
	defer cat "$mapper_log"
	wait_for 20 has_line "$mapper_log" ': ready$'
}

# stop_mapper [SIGNAL]
# Stop $mapper cleanly, or crash it with KILL. On return the kernel has seen its socket close.
stop_mapper()
{
	! has_ended "$mapper" || fail "the mapper has ended by itself"
	if [ "${1:-TERM}" = KILL ]; then
		stop "$mapper"
	else
		kill -"${1:-TERM}" "$mapper"
		wait "$mapper" || fail "the mapper ended with status $?"
	fi
}

# signal_mapper SIGNAL PATTERN
# Empty the log, send the signal, and wait until the log has a line that matches.
signal_mapper()
{
	: >"$mapper_log"
	kill -"$1" "$mapper"
	wait_for 20 has_line "$mapper_log" "$2"
}

# reload_mapper [LINE]...
reload_mapper()
{
	printf '%s\n' "$@" >"$mapper_config"
	signal_mapper HUP reloaded
}

# mapper_shows PATTERN [COUNT]
mapper_shows()
{
	signal_mapper USR1 ': tables: '
	has_line "$mapper_log" "$@"
}

start_iwpmd()
{
	spawn iwpmd --systemd
}

# start_server ADDRESS PORT NAME
# Start a server that answers with NAME, in the namespace $SERVER_IN if that is set. Sets
# $server to its pid.
start_server()
{
	: >"$CASE_DIR/server"
	spawn ${SERVER_IN:+nsenter "--net=/run/netns/$SERVER_IN"} \
		identify_server serve "$@" >>"$CASE_DIR/server"
	# shellcheck disable=SC2034 # for the tests
	server=$!
	wait_for 20 has_line "$CASE_DIR/server" listening
}

# answers ADDRESS PORT NAME...
# Connect once for each NAME. True if the servers of those names answer, in that order.
answers()
{
	answered_by=$(identify_server call "$1" "$2" $(($# - 2))) && [ "$answered_by" = "${*:3}" ]
}

expect_answers()
{
	answers "$@" || fail "$1 port $2 was answered by '$answered_by', not '${*:3}'"
}

# consumer_says COMMAND RESULT
# Give kmod/portmap_consumer.c a command. True if it has that result.
consumer_says()
{
	echo "$1" >/proc/portmap_consumer
	read -r said </proc/portmap_consumer || true
	[ "$said" = "$2" ]
}

consumer()
{
	consumer_says "$1" "${2:-ok}" || fail "'$1' gives '$said', not '${2:-ok}'"
}

# watch_datagrams [RULE]...
# Count the mapper datagrams that arrive from the other guest, and then apply the nftables
# rules to them.
watch_datagrams()
{
	local kind rule chain="inet rdma_cm_test mapper"

	{
		echo "add table inet rdma_cm_test"
		echo "add chain $chain { type filter hook input priority 0; }"
		echo "add rule $chain iifname != $NETDEV accept"
		for kind in "${!PM_TYPE[@]}"; do
			echo "add counter inet rdma_cm_test pm_$kind"
			echo "add rule $chain udp dport $MAPPER_PORT $(match_datagram "$kind")" \
				"counter name pm_$kind"
		done
		for rule; do
			echo "add rule $chain udp dport $MAPPER_PORT $rule"
		done
	} | nft -f -
	defer drop_clear
}

# match_datagram KIND
match_datagram()
{
	echo "@th,64,8 ${PM_TYPE[$1]}"
}

# count_datagrams KIND
count_datagrams()
{
	[[ $(nft list counter inet rdma_cm_test "pm_$1") =~ packets\ ([0-9]+) ]]
	echo "${BASH_REMATCH[1]}"
}

# has_counted KIND COUNT
has_counted()
{
	[ "$(count_datagrams "$1")" = "$2" ]
}

# send_raw_request FD PORT HANDLE
# Send a mapping request for that port of 192.0.2.2, and print the answer's type and port in
# hex. No byte may be 0x0a, at which bash would split the datagram.
send_raw_request()
{
	local pad='\0\0\0\0\0\0\0\0\0\0\0\0' port handle bytes

	printf -v port '\\x%02x\\x%02x' $(($2 >> 8)) $(($2 & 255))
	printf -v handle '\\0\\0\\0\\0\\0\\0\\0\\x%02x' "$3"
	printf '%b' "\x04\0\0\0$port\0\x01$handle\xc0\0\x02\x01$pad\xc0\0\x02\x02$pad" >&"$1"
	read -ra bytes < <(timeout 5 od -An -tx1 -N48 -w48 <&"$1")
	echo "${bytes[0]} ${bytes[4]}${bytes[5]}"
}
