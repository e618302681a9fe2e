# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Compare SDP with rsockets, TCP and verbs, all over the same veth pair. rdma-core's rstream
# measures the first three; ibv_rc_pingpong and ib_send_bw measure verbs. cmbench measures
# connections.

readonly TRIPS=500 BLOCKS=200 REQUESTS=200 TIMEOUT_S=30
port=7100

is_served()
{
	is_listening $port || has_tcp_listener $port
}

# run_rstream sdp|tcp|rsockets|fallback OPTION...
# Sets trip_us and mbit.
run_rstream()
{
	local command=(timeout "$TIMEOUT_S" rstream -p $((++port)) -T blocking "${@:2}") server

	[ "$1" = rsockets ] || command+=(-T sockets)
	[ "$1" != sdp ] || command=(env "LD_PRELOAD=$BUILT/libsdp-preload.so" \
				    SDP_RULES=/run/sdp.conf "${command[@]}")
	"${command[@]}" -b "$PEER4" >/dev/null &
	server=$!
	wait_for 20 is_served
	[ "$1" != fallback ] || command=(env "LD_PRELOAD=$BUILT/libsdp-preload.so" \
					 SDP_RULES=/run/both.conf "${command[@]}")
	# Compute the rate from the time of one transfer, which rstream prints with more digits.
	read -r trip_us mbit < <("${command[@]}" -s "$PEER4" |
		awk -v bytes="$3" '$1 == "custom" { print 2 * $NF, 8 * bytes / $NF }')
	wait $server
}

# run_verbs PROGRAM OPTION...
# Run a server and a client, and print the client's output.
run_verbs()
{
	local server

	timeout $TIMEOUT_S "$@" -p $port -d "$PEER_RDMA_DEV" >/dev/null &
	server=$!
	wait_for 20 is_served
	timeout $TIMEOUT_S "$@" -p $port -d "$RDMA_DEV" "$PEER4"
	wait $server
}

begin_streams()
{
	switch_to ours
	modprobe sdp
	echo $'connect any use sdp\nlisten any use sdp' >/run/sdp.conf
	echo 'connect any use both' >/run/both.conf
	topo_veth rxe
}

# record_kind KIND WORK FIGURE VALUE
# SDP's figure is recorded as the second column of each of the three comparisons.
record_kind()
{
	local other

	if [ "$1" != sdp ]; then
		record "$2-$1" "$3" 0 "$4"
		return
	fi
	for other in rsockets tcp verbs; do
		record "$2-$other" "$3" 1 "$4"
	done
}

sample_streams()
{
	local round kind trip_us mbit value

	begin_streams
	for ((round = 1; round <= ROUNDS; round++)); do
		for kind in rsockets sdp tcp; do
			run_rstream $kind -S 64 -C 1 -I $TRIPS
			record_kind $kind trip us "$trip_us"
			run_rstream $kind -S 65536 -C $BLOCKS -I 1
			record_kind $kind stream mbit "$mbit"
		done
		port=$((port + 1))
		value=$(run_verbs ibv_rc_pingpong -e -g 1 -s 64 -n $TRIPS |
			awk '$NF == "usec/iter" { print $(NF - 1) }')
		record_kind verbs trip us "$value"
		port=$((port + 1))
		value=$(run_verbs ib_send_bw -F -x 1 -s 65536 -n $BLOCKS --report_gbits |
			awk '$1 == 65536 { print 1000 * $4 }')
		record_kind verbs stream mbit "$value"
	done
}

count_fallbacks()
{
	awk '$1 == "Fallbacks" { print $2 }' /proc/net/sdpstat
}

# The server is plain TCP in both columns. In the second the client has tried SDP first.
sample_fallback()
{
	local kinds=(tcp fallback) round column trip_us mbit before

	begin_streams
	before=$(count_fallbacks)
	for ((round = 1; round <= ROUNDS; round++)); do
		for column in $((1 - round % 2)) $((round % 2)); do
			run_rstream "${kinds[column]}" -S 64 -C 1 -I $((10 * TRIPS))
			record fallback-trip us "$column" "$trip_us"
			run_rstream "${kinds[column]}" -S 65536 -C $((20 * BLOCKS)) -I 1
			record fallback-stream mbit "$column" "$mbit"
			sample fallback-request "${kinds[column]}-requests" $REQUESTS
		done
	done
	[ $(($(count_fallbacks) - before)) -ge $((ROUNDS * (REQUESTS + 2))) ] ||
		fail "not every client has fallen back"
}

sample_requests()
{
	local round kind

	begin_streams
	for ((round = 1; round <= ROUNDS; round++)); do
		for kind in rsockets sdp tcp; do
			record_kind $kind request us "$(cmbench -d "$RDMA_DEV" -a "$ADDR4" \
				-b "$PEER4" $kind-requests $REQUESTS | cut -d' ' -f2)"
		done
	done
}

has_no_sdp_socket()
{
	[ "$(awk '$1 == "SDP" { print $3 }' /proc/net/protocols)" = 0 ]
}

# One round only, since it takes more than a minute.
sample_many_sockets()
{
	local round=1 column

	begin_streams
	# The default in this small guest allows about 4,500 connections to itself.
	echo $((1 << 20)) >/sys/module/sdp/parameters/memory_limit_kb
	for column in 0 1; do
		sample sdp-many sdp-many $((column ? 5000 : 500))
		wait_for 100 has_no_sdp_socket
	done
}

sample_thresholds()
{
	local round kib by_read trip_us mbit

	begin_streams
	set_sysctl net/sdp/zcopy_threshold 0
	for ((round = 1; round <= ROUNDS; round++)); do
		for kib in 16 64 256 1024; do
			for by_read in $((round % 2)) $((1 - round % 2)); do
				echo $((by_read * kib * 1024)) >/proc/sys/net/sdp/zcopy_threshold
				run_rstream sdp -S $((kib * 1024)) -C $((8192 / kib)) -I 1
				record "zcopy-$kib" mbit "$by_read" "$mbit"
			done
		done
	done
}
