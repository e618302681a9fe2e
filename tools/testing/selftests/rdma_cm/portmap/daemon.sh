#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rdmapmd over our modules (guest 0, mostly the client) and over the distribution's
# (guest 1, mostly the server), against itself and against rdma-core's iwpmd.
#
# needs: portmap_consumer.ko ../../../rdmapmd/rdmapmd.conf
# guest: --pair --modules ours,stock --timeout 400

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/nfs.sh"
. "$SELFTESTS/lib/sh/portmap.sh"

readonly A=192.0.2.1 B=192.0.2.2 B2=192.0.2.3 A6=2001:db8::1 B6=2001:db8::2
# The central mapper's address, in a namespace behind guest 1 that has no RDMA device.
readonly CENTRAL=198.51.100.2
# The service address that the central mapper answers for. No host has it.
readonly SERVICE=198.51.100.100
readonly FROM="$A 999"
CASE_TIMEOUT=60

# at GUEST COMMAND...
# One step of a case: the other guest waits for it.
at()
{
	on_guest "$@"
	barrier
}

build_network()
{
	topo_cable siw
	ip netns add central
	defer ip netns delete central
	if [ "$GUEST" = 0 ]; then
		ip route add 198.51.100.0/24 via $B
		modprobe portmap_consumer
		return
	fi
	set_sysctl net/ipv4/ip_forward 1
	add_netdev central0 type veth peer name central0 netns central
	ip -batch - <<-END
		address add $B2/24 dev $NETDEV
		address add 198.51.100.1/24 dev central0
		link set central0 up
		route add unreachable $SERVICE
	END
	defer ip route delete unreachable "$SERVICE"
	ip -netns central -batch - <<-END
		address add $CENTRAL/24 dev central0
		link set central0 up
		route add default via 198.51.100.1
	END
}

# both_mappers [LINE]...
# Start a mapper on each guest. The lines are guest 1's configuration.
both_mappers()
{
	[ "$GUEST" = 1 ] || set --
	start_mapper "$@"
}

two_servers()
{
	start_server "$B" 7001 x
	start_server "$B2" 7002 y
}

distributed()
{
	if [ "$GUEST" = 0 ]; then
		start_mapper "map $A:7100 to $A:7101"
		start_server "$A" 7101 a
	else
		start_mapper "map $B:7000 to $B:7001 $B2:7002" "map [::]:7000 to [::]:7003"
		two_servers
		start_server "$B6" 7003 six
	fi
	barrier
	at 0 expect_answers "$B" 7000 x y x y
	at 0 expect_answers "$B6" 7000 six
	at 0 expect_answers "$B2" 7002 y
	at 0 expect_answers "$B" 7009 refused
	at 1 expect_answers "$A" 7100 a a
	on_guest 0 wait_for 10 mapper_shows 'asked 7 cache-hits 0 unanswered 0 connected 6 failed 1'
	wait_for 10 mapper_shows 'tables: ports [13] .* exchanges 0'
}

# A slow machine retransmits requests, but each exchange has exactly one ack.
expect_exchanges()
{
	local requests

	wait_for 10 has_counted ack "$1"
	requests=$(count_datagrams request)
	((requests >= $1 && requests <= 4 * $1)) || fail "$requests requests, for $1 exchanges"
}

cached()
{
	local before=

	both_mappers "map $B:7000 to $B:7001" "map $B:7010 to $B:7001 $B2:7002 cache forever" \
		"map $B:7020 to $B2:7002 cache 250ms"
	on_guest 1 two_servers
	at 1 watch_datagrams
	at 0 expect_answers "$B" 7000 x x x x x
	at 1 expect_exchanges 5
	at 0 expect_answers "$B" 7010 x
	at 1 expect_exchanges 6
	[ "$GUEST" = 0 ] || before=$(count_datagrams request)
	barrier
	at 0 expect_answers "$B" 7010 x x x x x
	at 1 has_counted request "$before"

	at 0 expect_answers "$B" 7020 y
	pause 0.3
	at 0 expect_answers "$B" 7020 y
	at 1 expect_exchanges 8
}

cached_fails()
{
	both_mappers "map $B:7000 to $B2:7002 $B:7001 cache forever"
	at 1 two_servers
	at 0 expect_answers "$B" 7000 y y
	at 1 stop "${server-}"
	at 0 expect_answers "$B" 7000 refused x x
}

lost()
{
	local first='numgen inc mod 1000000 0 drop'

	both_mappers "map $B:7000 to $B:7001 $B2:7002"
	on_guest 1 two_servers
	on_guest 0 watch_datagrams "$(match_datagram accept) $first"
	at 1 watch_datagrams "$(match_datagram request) $first" "$(match_datagram ack) $first"
	at 0 expect_answers "$B" 7000 x y x
	on_guest 0 test "$(count_datagrams accept)" -ge 4
	on_guest 1 test "$(count_datagrams request)" -ge 5
}

send_raw_datagrams()
{
	local fd bytes

	exec {fd}<>/dev/udp/"$B"/"$MAPPER_PORT"
	for bytes in '\x04' '\x04%46s' '\x04%48s' '\x04%64s' '\x04%999s' '\x05%47s' '\x84%47s' \
		'\x44%51s'; do
		# shellcheck disable=SC2059 # the padding is the format's
		printf "$bytes" >&"$fd"
	done
	# An answer to any of the malformed datagrams would arrive before this one.
	expect_eq "the answer" "$(send_raw_request "$fd" 7000 1)" "14 1b59"
	expect_eq "the answer to its repeat" "$(send_raw_request "$fd" 7000 1)" "14 1b59"
	expect_eq "the next answer" "$(send_raw_request "$fd" 7000 2)" "14 1b5a"
	expect_eq "the answer for another port" "$(send_raw_request "$fd" 7005 3)" "34 1b5d"
}

raw_datagrams()
{
	at 1 start_mapper "map $B:7000 to $B:7001 $B2:7002"
	at 0 send_raw_datagrams
	on_guest 1 mapper_shows 'malformed 8$'
}

no_mapper()
{
	local start

	on_guest 0 start_mapper
	on_guest 1 two_servers
	at 1 watch_datagrams "ip daddr $B drop"
	start=$SECONDS
	at 0 expect_answers "$B" 7001 x x x
	# With iwpmd this would take 30 s.
	((SECONDS - start < 10))
	at 0 consumer "query $FROM $B 80" "no-answer $B:80"
	at 0 mapper_shows 'asked 1 cache-hits 0 unanswered 1'
	# A fifth request would be a probe.
	on_guest 1 test "$(count_datagrams request)" -le 5

	# This address answers with ICMP that it has no mapper.
	at 0 expect_answers "$B2" 7002 y y
	at 0 mapper_shows 'asked 2 cache-hits 0 unanswered 2'
}

start_central()
{
	local mapper_config

	MAPPER_IN=central start_mapper "$@"
}

# join_central LEASE
join_central()
{
	start_mapper "ask $CENTRAL for 198.51.100.0/24" "lease $1" \
		"register $ADDR4 at $CENTRAL as $SERVICE"
}

spreads()
{
	answered_by=$(identify_server call "$SERVICE" 7000 4)
	[[ $answered_by == "a b a b" || $answered_by == "b a b a" ]] ||
		fail "answered by '$answered_by'"
}

central()
{
	local own_mapper

	join_central 2s
	own_mapper=$mapper
	on_guest 0 start_server 0.0.0.0 7000 a
	on_guest 1 start_server "$B" 7000 b
	at 1 start_central
	on_guest 0 wait_for 10 has_line "$mapper_log" \
		"refuses to let $A:7000 serve .*no 'allow' line"
	at 0 expect_answers "$SERVICE" 7000 unreachable

	on_guest 1 stop_mapper
	on_guest 1 start_central "allow 192.0.2.0/30"
	at 1 wait_for 10 mapper_shows 'registered listener' 2
	at 0 spreads

	# Kill the daemon before the server, so that it does not withdraw the registration.
	on_guest 1 stop "$own_mapper"
	on_guest 1 stop "$server"
	at 1 wait_for 10 has_left_rotation "$B":7000
	at 0 expect_answers "$SERVICE" 7000 a a a
}

has_left_rotation()
{
	! mapper_shows "registered .* at $1"
}

restart_central()
{
	wait_for 10 mapper_shows 'registered' 2
	stop_mapper
	start_central "allow $A"
}

# The lease is so long that it is not renewed during the case.
central_restarts()
{
	at 1 start_central "allow $A"
	if [ "$GUEST" = 0 ]; then
		join_central 60min
		start_server "$A" 7000 a
		defer consumer unregister
		consumer "register 0.0.0.0 80 0.0.0.0 40000"
	fi
	barrier
	at 1 restart_central
	at 0 expect_answers "$SERVICE" 7000 a
	at 0 consumer "query $FROM $SERVICE 80" "mapped $A:40000"

	# The central mapper goes on naming a stream service whose withdrawal it has missed.
	if [ "$GUEST" = 0 ]; then
		stop_mapper
		consumer unregister
		join_central 60min
		consumer "query $FROM $SERVICE 80" "denied $SERVICE:80"
		stop "$server"
	fi
	barrier
	on_guest 1 wait_for 10 has_left_rotation "$A":7000
	on_guest 1 mapper_shows "registered stream $SERVICE:80 at $A:40000"
}

reloads()
{
	start_mapper "map $A:7000 to $A:7001 cache forever"
	start_server "$A" 7001 x
	start_server "$A" 7002 y
	expect_answers "$A" 7000 x
	reload_mapper "map $A:7000 to $A:7002"
	expect_answers "$A" 7000 y
	reload_mapper "map $A:7000 to $A:7001" "lease soon"
	has_line "$mapper_log" 'mapper.conf:2: "soon" is not a whole number'
	expect_answers "$A" 7000 y

	refute rdmapmd --config /dev/null --state "$CASE_DIR/second.state" 2>"$CASE_DIR/second"
	has_line "$CASE_DIR/second" "another rdmapmd"
	expect_answers "$A" 7000 y
}

example()
{
	local file=$SELFTESTS/../../../rdmapmd/rdmapmd.conf defaults all

	defaults=$(rdmapmd --check --config /dev/null)
	expect_eq "the example as it comes" "$(rdmapmd --check --config "$file")" "$defaults"
	all=$(rdmapmd --check --config <(sed 's/^#\([a-z]\)/\1/' "$file"))
	[[ $all == "$defaults"*map*ask*register*allow* ]] || fail "with every line it gives: $all"
}

streams()
{
	defer consumer unregister
	consumer redirects no
	consumer "query $FROM $A 80" "no-daemon $A:80"
	consumer "register 0.0.0.0 80 0.0.0.0 40000"
	consumer "register 0.0.0.0 80 0.0.0.0 40000" -EADDRINUSE
	consumer "register $A 80 $A6 40000" -EINVAL
	consumer "register $A 0 $A 40000" -EINVAL
	consumer "query $FROM $A 0" -EINVAL
	start_server "$A" 7001 x

	start_mapper "cache forever"
	consumer redirects yes
	consumer "register $A6 80 $A6 40001"
	consumer "query $FROM $A 80" "mapped $A:40000"
	consumer "query $A6 999 $A6 80" "mapped [$A6]:40001"
	consumer "query $FROM $A 81" "denied $A:81"
	consumer "query $FROM $A 7001" "denied $A:7001"
	mapper_shows "connected 0 failed 2"
	mapper_shows "listener $A:7001 at $A:7001"

	nsenter --net=/run/netns/central tee /proc/portmap_consumer <<<"register $A 81 $A 40002"
	consumer "query $FROM $A 81" "denied $A:81"
	nsenter --net=/run/netns/central tee /proc/portmap_consumer <<<"query $FROM $A 80"
	expect_eq "a query in a namespace" "$(</proc/portmap_consumer)" "no-daemon $A:80"

	consumer "cancel $FROM $A 80"
	kill -STOP "$mapper"
	consumer "cancel $FROM $A 80"
	stop_mapper KILL
	consumer "query $FROM $A 80" "no-daemon $A:80"
	start_mapper "cache forever"
	consumer "query $FROM $A 80" "mapped $A:40000"
	consumer unregister
	consumer "query $FROM $A 80" "denied $A:80"
}

kernel_refuses_daemon()
{
	start_mapper
	has_line "$mapper_log" "Operation not permitted.*serving other hosts only"
	has_line "$mapper_log" "reports no outcomes"
	stop_mapper
}

# A siw listener's socket is in its own namespace, where the host's clients cannot reach it.
unprivileged_and_other_namespace()
{
	MAPPER_CAPS=-all kernel_refuses_daemon
	MAPPER_CONFINED=y kernel_refuses_daemon

	ip -netns central link add own0 type dummy
	nsenter --net=/run/netns/central rdma link add siw_own0 type siw netdev own0
	defer remove_rdma_device siw_own0
	start_mapper
	start_server 0.0.0.0 7001 x
	SERVER_IN=central start_server 0.0.0.0 7002 y
	mapper_shows "listener 0.0.0.0:7001"
	has_line "$mapper_log" "tables: ports 1 "
	nsenter --net=/run/netns/central ss -Hltn | grep :7002
}

# The daemon's netlink socket overflows, and the withdrawal is among the lost messages.
overrun()
{
	defer consumer unregister
	start_mapper
	start_server "$A" 7001 x
	consumer "register $A 80 $A 40000"
	kill -STOP "$mapper"
	consumer "churn $A 81 $A 40001"
	consumer unregister
	kill -CONT "$mapper"
	wait_for 10 has_line "$mapper_log" "were lost"
	wait_for 10 consumer_says "query $FROM $A 80" "denied $A:80"
	mapper_shows "tables: ports 1 streams 0"
}

has_acks()
{
	[ "$(count_datagrams ack)" -gt 0 ]
}

# iwpmd denies requests until the kernel has replayed the listener to it.
is_accepted()
{
	answers "$B" 7001 x && [ "$(count_datagrams accept)" -gt 0 ]
}

against_iwpmd()
{
	if [ "$GUEST" = 0 ]; then
		start_mapper "map $A:7100 to $A:7101" "remember-silence 0"
		start_server "$A" 7101 a
	else
		start_mapper
		start_server "$B" 7001 x
		stop_mapper
		start_iwpmd
	fi
	watch_datagrams
	barrier
	at 0 wait_for 20 is_accepted
	at 1 wait_for 10 has_acks
	at 0 consumer "query $FROM $B 80" "denied $B:80"
	at 1 expect_answers "$A" 7100 a a
	at 1 expect_answers "$A" 7109 refused
	on_guest 0 wait_for 10 has_acks
}

over_iwpmd()
{
	defer consumer unregister
	consumer "register $A 80 $A 40000"
	start_iwpmd
	wait_for 20 consumer_says "query $FROM $A 80" "mapped $A:40000"
	consumer redirects yes
	consumer "register 0.0.0.0 81 0.0.0.0 40001"
	consumer "query $FROM $A 81" "mapped $A:40001"
	consumer "query $FROM $B 80" "no-answer $B:80"

	# This listener shares iwpmd's entry with the service.
	start_server 0.0.0.0 81 x
	consumer unregister
	consumer "query $FROM $A 80" "denied $A:80"
	consumer "query $FROM $A 81" "mapped $A:81"
	expect_answers "$A" 81 x
}

serve_nfs()
{
	nfs_serve
	head -c 256k /dev/urandom >"$NFS_EXPORT/theirs"
}

use_nfs()
{
	local dir=$CASE_DIR/mount

	mkdir "$dir"
	modprobe -a nfsv4 rpcrdma
	defer_mount -t nfs -o vers=4.2,port=7049,proto=rdma,retry=0 "$B":/ "$dir"
	cp "$dir/theirs" "$dir/ours"
	cm_ids state CONNECT | grep -E "comm \[rpcrdma\] .* dst-addr $B:7049"
	ss -Htn state established | grep -E " $B2:$NFS_PORT *$"
}

nfs()
{
	both_mappers "map $B:7049 to $B2:$NFS_PORT"
	at 1 serve_nfs
	at 0 use_nfs
	on_guest 1 cmp "${NFS_EXPORT-}/theirs" "${NFS_EXPORT-}/ours"
	on_guest 0 run_deferred
	barrier
}

is_reserved()
{
	! identify_server serve "$A" "$1" z 2>"$CASE_DIR/bind" &&
		has_line "$CASE_DIR/bind" "in use|EADDRINUSE"
}

# siw goes on listening at the plain port, but the daemon cannot know.
reserves_ports()
{
	local port

	consumer "hardware $NETDEV"
	start_mapper
	start_server "$A" 7001 x
	mapper_shows listener
	[[ $(<"$mapper_log") =~ listener\ $A:7001\ at\ $A:([0-9]+) ]]
	port=${BASH_REMATCH[1]}
	is_reserved "$port"
	stop_mapper KILL
	start_mapper
	mapper_shows "listener $A:7001 at $A:$port"
	is_reserved "$port"
	stop "$server"
	wait_for 10 mapper_shows "tables: ports 0"
	start_server "$A" "$port" z
}

# After a reload, rdma_cm's netlink family and its multicast group have new numbers.
modules_reload()
{
	start_mapper "map $A:7000 to $A:7001 $A:7002 cache forever"
	remove_rdma_device "$RDMA_DEV"
	unload_modules
	load_modules
	modprobe siw
	add_rdma_device siw "$NETDEV"
	start_server "$A" 7002 y
	expect_answers "$A" 7000 refused y y
	mapper_shows "asked 2 cache-hits 1"
}

begin_test
protect_stock_from_mapper
build_network
run_case "other ports, other addresses and turns, in both directions" distributed
run_case "requests on the wire for one-shot, cached and expired mappings" cached
run_case "a cached mapping that fails is dropped" cached_fails
run_case "a lost request, accept and ack" lost
run_case "malformed and repeated datagrams" raw_datagrams
run_case "a peer without a mapper is waited for once" no_mapper
run_case "a central mapper refuses, then spreads over two servers, and one dies" central
run_case "a central mapper restarts; its word alone names no stream service" central_restarts
run_case "reloads, good and bad, and a second daemon" on_guest 0 reloads
run_case "the example configuration" on_guest 0 example
run_case "a kernel consumer: verdicts, cancels, namespaces, late start, restart" on_guest 0 streams
run_case "an unprivileged daemon, and an id of another namespace" \
	on_guest 0 unprivileged_and_other_namespace
run_case "the daemon misses messages of the kernel's" on_guest 0 overrun
run_case "against iwpmd, in both directions" against_iwpmd
run_case "a kernel consumer over iwpmd" on_guest 0 over_iwpmd
run_case "NFS/RDMA through a mapping of both address and port" nfs
run_case "an RNIC's port is reserved, over a restart too" on_guest 0 reserves_ports
run_case "the modules are reloaded under the daemon" on_guest 0 modules_reload
end_test
