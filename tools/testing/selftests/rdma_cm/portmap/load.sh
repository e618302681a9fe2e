#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The port mapper among users who flood it or share a port, and with a daemon that falls
# behind. iwpmd is rdma-core's.
#
# needs: scripted_rnic.ko portmap_consumer.ko sdp.ko
# guest: --timeout 150
# long guest: --timeout 400 --memory 3072 --env FULL=1

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/portmap.sh"

readonly A=192.0.2.1 SILENT=192.0.2.9 FLOOD=5000
readonly FROM="$A 999" NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# start_daemon iwpmd|rdmapmd
# Sets $mapper. A stream service at port 80 shows when the daemon is ready.
start_daemon()
{
	defer consumer unregister
	consumer "register $A 80 $A 40000"
	if [ "$1" = iwpmd ]; then
		# Debian's iwpmd.conf asks for a netlink buffer that takes 400 MB to fill.
		spawn unshare --mount \
			sh -c 'mount --bind /dev/null /etc/iwpmd.conf && exec iwpmd --systemd'
		mapper=$!
	else
		start_mapper "map $A:7000 to $A:7001"
	fi
	wait_for 20 consumer_says "query $FROM $A 80" "mapped $A:40000"
}

# flood_as_nobody ADDRESS
flood_as_nobody()
{
	"${NOBODY[@]}" echo "flood $A 10000 $1 80" >/proc/portmap_consumer
}

is_pending()
{
	consumer_says pending 0 || true
	((said > $1)) || fail "only $said queries of the flood are left"
}

floods()
{
	start_daemon "$1"
	kill -STOP "$mapper"
	flood_as_nobody "$A"
	kill -CONT "$mapper"
	consumer "query $FROM $A 80" "mapped $A:40000"
	is_pending $((FLOOD / 2))
	consumer tally "$FLOOD"
}

# If each window of 32 queries waited for its own timeout, this would take minutes.
silent_host()
{
	start_daemon "$1"
	consumer "flood $A 10000 $SILENT 80"
	consumer "query $FROM $A 80" "mapped $A:40000"
	wait_for 20 consumer_says pending 0
	consumer tally 0
}

stalls()
{
	local start

	start_daemon rdmapmd
	kill -STOP "$mapper"
	start_server "$A" 7001 x
	start=$SECONDS
	start_server "$A" 7002 y
	expect_answers "$A" 7002 y y
	((SECONDS - start < 9)) || fail "the daemon was waited for again"
	kill -CONT "$mapper"
	wait_for 10 mapper_shows "listener $A:700[12] " 2
	expect_answers "$A" 7000 x
}

storm()
{
	start_daemon "$1"
	portmap_storm "$2" "$A" "$3" "$4"
}

# share_port STREAM_ADDRESS RDMA_ADDRESS PORT
share_port()
{
	consumer "register $1 $3 $1 40001"
	consumer "query $FROM $A $3" "mapped $A:40001"
	start_server "$2" "$3" x
	expect_answers "$A" "$3" x
	stop "$server"
	wait_for 10 consumer_says "query $FROM $A $3" "mapped $A:40001"
	consumer unregister

	start_server "$2" "$3" y
	consumer "register $1 $3 $1 40001"
	expect_answers "$A" "$3" y
	consumer unregister
	consumer "query $FROM $A $3" "mapped $A:$3"
}

shared_ports()
{
	start_daemon iwpmd
	share_port "$A" "$A" 7100
	share_port "$A" 0.0.0.0 7101
	share_port 0.0.0.0 "$A" 7102
	consumer "register :: 7102 :: 40001"
	expect_answers "$A" 7102 y

	# A query's source makes an entry too, which is removed after it.
	consumer "cancel $A 7102 $SILENT 80"
	consumer "query $FROM $A 7102" "mapped $A:7102"
}

listener_of_another_user()
{
	local status=0

	start_daemon iwpmd
	consumer "register $A 7103 $A 40001"
	timeout 10 "${NOBODY[@]}" rping -s -a "$A" -p 7103 &>"$CASE_DIR/rping" || status=$?
	grep -q "in use" "$CASE_DIR/rping" || fail "status $status: $(<"$CASE_DIR/rping")"
	consumer "query $FROM $A 7103" "mapped $A:40001"
}

# Either listener may be refused. The RDMA one predates the daemon, which is not told of it.
sdp_of_another_user()
{
	start_server "$A" 7200 x
	start_daemon iwpmd
	spawn "${NOBODY[@]}" portmap_storm listen 0.0.0.0 7200 1 &>"$CASE_DIR/sdp"
	wait_for 20 has_line "$CASE_DIR/sdp" 'listening|EADDRINUSE|in use'
	expect_answers "$A" 7200 x
}

# The adapter has to be the older device, or it keeps the port too.
both_kinds()
{
	add_netdev nic0 type dummy
	modprobe scripted_rnic netdev=nic0 address=203.0.113.1
	defer unload scripted_rnic
	remove_rdma_device "$RDMA_DEV"
	rdma link add "$RDMA_DEV" type siw netdev "$NETDEV"
	start_mapper
	start_server 0.0.0.0 7400 x
	mapper_shows "listener 0.0.0.0:7400 at 0.0.0.0:[0-9]{5}"
	expect_answers "$A" 7400 x
	stop_mapper KILL
	start_mapper
	mapper_shows "listener 0.0.0.0:7400 at 0.0.0.0:[0-9]{5}"
	expect_answers "$A" 7400 x
}

# netlink_has COLUMN
# Is that column of /proc/net/netlink other than 0 for any RDMA socket?
netlink_has()
{
	local columns

	while read -ra columns; do
		[[ ${columns[1]} != 20 || ${columns[$1]} == 0 ]] || return 0
	done </proc/net/netlink
	return 1
}

has_deferred_dump()
{
	netlink_has 6
}

# Until the daemon has stopped, it may be in the middle of a dump.
has_stopped()
{
	pause 0.002
	[[ $(<"/proc/$mapper/stat") == *") T "* ]]
}

has_read_all()
{
	! netlink_has 4
}

# iwpmd answers from a backlog that would fill its buffer, and is stopped in the middle.
unloads()
{
	local steps host depth

	remove_rdma_device "$RDMA_DEV"
	start_daemon iwpmd
	kill -STOP "$mapper"
	consumer "flood $A 10000 $A 80"
	for host in 10 11 12 13 14; do
		consumer "cancel $FROM 192.0.2.$host 80"
	done
	# One CPU and a higher priority make the steps short.
	taskset -apc 0 "$mapper"
	taskset -pc 0 "$BASHPID"
	chrt -fp 1 "$BASHPID"
	for ((steps = 0; steps < 60; steps++)); do
		kill -CONT "$mapper"
		pause 0.001
		kill -STOP "$mapper"
		wait_for 10 has_stopped
		! has_deferred_dump || break
	done
	chrt -op 0 "$BASHPID"
	unload_modules
	# Turn off autoloading: the daemon's next message would load the same code at the
	# same address, and hide a stale pointer to it.
	depth=${#deferred[@]}
	set_sysctl kernel/modprobe /bin/false
	kill -CONT "$mapper"
	wait_for 20 has_read_all
	run_deferred "$depth"
	((steps == 60)) || fail "a dump was deferred"

	load_modules
	modprobe portmap_consumer
	consumer "register $A 81 $A 40001"
	wait_for 20 consumer_says "query $FROM $A 81" "mapped $A:40001"
}

: "${FULL=0}"
begin_test
modprobe -a portmap_consumer sdp
topo_single siw
if ((FULL)); then
	CASE_TIMEOUT=200
	run_case "3,000 SDP connects at once" storm rdmapmd sdp 7300 3000
	run_case "500 connects of ids at once" storm rdmapmd ids 7000 500
	run_case "a flood of queries under iwpmd" floods iwpmd
	run_case "a flood about a silent host" silent_host rdmapmd
	run_case "a flood about a silent host under iwpmd" silent_host iwpmd
	run_case "a daemon that has stopped is waited for once, and catches up" stalls
	run_case "a wildcard listener on both siw and an adapter" both_kinds
fi
run_case "a flood of queries is answered, and another user's does not wait" floods rdmapmd
run_case "under iwpmd, no stream service gets an RDMA listener's clients" shared_ports
run_case "nor does another user's listener take a stream service's" listener_of_another_user
run_case "nor does another user's SDP listener" sdp_of_another_user
run_case "the modules are unloaded under an iwpmd that has fallen behind" unloads
end_test
