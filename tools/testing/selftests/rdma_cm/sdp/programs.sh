#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unmodified programs under the preload library: guest 0 is the client of guest 1.
# Then the library's own cases and "rdmacm sdp".
#
# needs: rdma_rxe.ko nginx curl iperf3 redis-server
# guest: --pair --timeout 360

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/preload.sh"
. "$SELFTESTS/lib/sh/portmap.sh"

readonly IPERF_PORT=5201 IPERF_BYTES=2000000 REDIS_PORT=6379 REDIS_REQUESTS=200
readonly WEB=/run/web

# start_servers [WRAPPER]...
start_servers()
{
	[ "$GUEST" = 1 ] || return 0
	rm -rf $WEB
	spawn "$@" iperf3 -s -p $IPERF_PORT --logfile /run/iperf.log --forceflush
	spawn "$@" redis-server --port $REDIS_PORT --save "" --protected-mode no --logfile /dev/null
	start_nginx $WEB "$@" 2>/dev/null
	defer rm -f /run/iperf.log
	wait_for 30 has_tcp_listener $REDIS_PORT
	wait_for 30 has_tcp_listener $IPERF_PORT
	[ $# = 0 ] || wait_for 30 has_sdp_listener $REDIS_PORT
	[ $# = 0 ] || wait_for 30 has_sdp_listener $IPERF_PORT
} 2>>"$test_dir/servers.log"

# carried_by PROTOCOL LEAST_BYTES COMMAND...
# Run a command, and check on both guests that SDP has carried at least LEAST_BYTES, or none
# if PROTOCOL is TCP.
carried_by()
{
	local before carried

	before=$(sdp_total '^Bytes')
	"${@:3}"
	barrier
	carried=$(($(sdp_total '^Bytes') - before))
	if [ "$1" = SDP ]; then
		[ "$carried" -ge "$2" ] || fail "SDP carried $carried bytes, less than $2"
	else
		expect_eq "what SDP carried" "$carried" 0
	fi
}

has_requests()
{
	[ "$(<"$WEB"/requests)" = "$1" ]
}

# fetches [WRAPPER]...
# A stray Hello would be one more request in the log.
fetches()
{
	on_guest 1 truncate -s0 "$WEB"/requests
	barrier "$(on_guest 1 checksum "$WEB"/file)"
	if [ "$GUEST" = 0 ]; then
		"$@" curl -fsS -o "$CASE_DIR/4" "http://$PEER4:$WEB_PORT/file" \
			-o "$CASE_DIR/6" "http://[$PEER6]:$WEB_PORT/file"
		expect_eq "the checksum over IPv4" "$(checksum "$CASE_DIR/4")" "$THEIRS"
		expect_eq "the checksum over IPv6" "$(checksum "$CASE_DIR/6")" "$THEIRS"
	fi
	barrier
	on_guest 1 wait_for 10 has_requests $'200 /file\n200 /file'
}

# iperf3's server takes the first bytes of any connection for a client's cookie, so a stray
# Hello would show as an error.
run_iperf3()
{
	barrier
	on_guest 0 "${PRELOAD[@]}" iperf3 -c "$PEER4" -p "$IPERF_PORT" -n "$IPERF_BYTES"
	barrier
	on_guest 1 wait_for 10 grep -q receiver /run/iperf.log
	on_guest 1 refute grep -i error /run/iperf.log
}

has_counted()
{
	local said

	said=$(redis-cli -p "$REDIS_PORT" <<<$'GET counter:__rand_int__\nINFO stats')
	expect_eq "the counter" "${said%%$'\n'*}" "$REDIS_REQUESTS"
	[[ $said == *total_error_replies:0$'\r'* ]] || fail "redis met errors: $said"
}

run_redis_benchmark()
{
	barrier
	on_guest 0 "${PRELOAD[@]}" redis-benchmark -h "$PEER4" -p "$REDIS_PORT" -q -c 4 -d 1000 \
		-n "$REDIS_REQUESTS" -t set,incr
	barrier
	on_guest 1 has_counted
}

# client_cases PROTOCOL
client_cases()
{
	run_case "$DRIVER: curl from nginx by $1" \
		carried_by "$1" $((2 * WEB_BYTES)) fetches "${PRELOAD[@]}"
	run_case "$DRIVER: iperf3 by $1" \
		carried_by "$1" $((IPERF_BYTES / 2)) run_iperf3
	run_case "$DRIVER: redis-benchmark by $1" \
		carried_by "$1" $((REDIS_REQUESTS * 1000)) run_redis_benchmark
}

program_cases()
{
	local depth=${#deferred[@]}

	start_servers "${PRELOAD[@]}"
	client_cases SDP
	run_case "$DRIVER: the same nginx serves a plain curl" carried_by TCP 0 fetches
	run_deferred "$depth"
	start_servers
	client_cases TCP
}

# The server has no RDMA device, or no mapper. Its log would show a Hello.
falls_back_to_tcp()
{
	local url=http://$PEER4:$WEB_PORT/none

	on_guest 1 truncate -s0 "$WEB"/requests
	barrier
	if [ "$GUEST" = 0 ]; then
		echo $'timeout 1500\nconnect any use both' >"$CASE_DIR/rules"
		SDP_RULES=$CASE_DIR/rules "${PRELOAD[@]}" curl -sS -H "Connection: close" \
			"$url" "$url" 2>&1 | tee "$CASE_DIR/output"
		expect_eq "the lines with '$1'" "$(grep -c "port $WEB_PORT: $1" "$CASE_DIR/output")" "$2"
	fi
	barrier
	on_guest 1 wait_for 10 has_requests $'404 /none\n404 /none'
}

bad_rules()
{
	local said

	echo $'connect any use both\nconnect 192.0.2.300 use sdp' >"$CASE_DIR/rules"
	said=$(SDP_RULES=$CASE_DIR/rules "${PRELOAD[@]}" true 2>&1)
	[[ $said == *'/rules:2: "192.0.2.300" is not a prefix'* ]] || fail "it said: $said"
	echo $'connect 192.0.2.300 use sdp\ntimeout 5' >"$CASE_DIR/rules"
	said=$(SDP_DEBUG=1 SDP_RULES=$CASE_DIR/rules "${PRELOAD[@]}" \
		bash -c "(: 3<>/dev/tcp/$ADDR4/9) || true" 2>&1)
	[[ $said == *'/rules:2: the timeout is taken as 5ms'*'Operation not permitted'* ]] ||
		fail "it said: $said"
	said=$(SDP_RULES=$CASE_DIR/none "${PRELOAD[@]}" true 2>&1)
	[[ $said == *'/none: No such file'* ]] || fail "it said: $said"
}

library_cases()
{
	cat >"$CASE_DIR/rules" <<-END
		listen any port 7200 use tcp
		listen any port 7201 use sdp
		connect any port 7201 use sdp
		connect any port 7202 use tcp
		listen any port 7203 use tcp
		connect any port 7203 use sdp
		listen any use both
		connect any use both
	END
	SDP_RULES=$CASE_DIR/rules LD_PRELOAD=$BUILT/libsdp-preload.so \
		sdp_preload -d "$RDMA_DEV" -a "$ADDR4" -6 "$ADDR6"
}

# shows PATTERN ARGUMENT...
shows()
{
	local shown

	shown=$(rdmacm "${@:2}")
	[[ $shown =~ $1 ]] || fail "rdmacm ${*:2} showed: $shown"
}

holds_connection()
{
	local end="local $ADDR4 port $REDIS_PORT peer $ADDR4 port [0-9]+" link="link $RDMA_DEV/1"

	spawn "${PRELOAD[@]}" redis-server --port "$REDIS_PORT" --bind "$ADDR4" --save "" \
		--protected-mode no
	wait_for 30 has_sdp_listener "$REDIS_PORT"
	# shellcheck disable=SC2016 # for the inner shell
	spawn "${PRELOAD[@]}" bash -c 'exec 3<>"$0"; echo PING >&3; read -r _ <&3; : >"$1"; read -r _ <&3' \
		"/dev/tcp/$ADDR4/$REDIS_PORT" "$CASE_DIR/answered"
	wait_for 30 test -e "$CASE_DIR/answered"
	shows "established $end recv-q 0 send-q 0 uid 0 inode [0-9]+ owner redis-server pid [0-9]+ $link transport roce qp [0-9]+ sent 7 by-read 0 received 5 by-read 0" sdp
	shows "^listening local $ADDR4 port $REDIS_PORT recv-q 0 [^"$'\n'"]*$" sdp show state listening
	shows '"state":"established","local":"[0-9.]+","local_port":[0-9]+,.*"sent_copied":5,' \
		-j sdp show port "$REDIS_PORT"
	shows '^\[\]$' -j sdp show port 1
	shows '"name":"ActiveOpens","value":[1-9]' -j sdp stats
	expect_eq "another namespace's listing" "$(unshare --net rdmacm sdp)" ""
	refute rdmacm sdp show state asleep
}

begin_test
modprobe sdp

topo_cable siw
start_mapper
program_cases
on_guest 1 stop_mapper
# Both connects try SDP. The refusal may come before or after connect() returns.
run_case "siw: a host without a mapper is sent no Hello" \
	falls_back_to_tcp '\(trying SDP\|TCP; SDP: Connection refused\)' 2
topo_clear

# This comes second, because the timeout is remembered for the other guest's address.
topo_cable rxe
program_cases
on_guest 1 remove_rdma_device "$RDMA_DEV"
run_case "rxe: a host without RDMA costs one timeout" \
	falls_back_to_tcp "TCP, since SDP has lately" 1
topo_clear

topo_single rxe
if [ "$GUEST" = 0 ]; then
	run_tap library library_cases
else
	# The guests synchronise at the end of each case, so this one needs a case too.
	run_case library true
fi
run_case "rdmacm sdp" on_guest 0 holds_connection
run_case "rules with a mistake, and none" bad_rules
end_test
