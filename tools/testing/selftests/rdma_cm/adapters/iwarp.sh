#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Emulates the behaviour of the iWARP drivers cxgb4, irdma, erdma and qedr
# (kmod/rnic_habits.h), on the scripted device and on plain siw, which carries data. Every
# case also passes on the stock modules, which shows that the profiles are sound.
#
# needs: scripted_rnic.ko rnic_habits.ko rdmacm
# guest: --timeout 300
# long guest: --timeout 400 --env FULL=1 --modules stock
# long guest: --timeout 400 --env FULL=1

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/nfs.sh"
. "$SELFTESTS/lib/sh/portmap.sh"
. "$SELFTESTS/lib/sh/programs.sh"

readonly PROFILES=(cxgb4 irdma erdma qedr)

# take_profile PROFILE [PARAMETER]...
take_profile()
{
	modprobe rnic_habits profile="$1" "${@:2}"
	defer unload rnic_habits
}

has_habit()
{
	[ "$(<"/sys/module/rnic_habits/parameters/$1")" = Y ]
}

# has_reason REASON
has_reason()
{
	grep -w "reason=$1" "$TRACING/trace"
}

scripted()
{
	take_profile "$1"
	modprobe scripted_rnic netdev=cm0 address=192.0.2.1 habits=1
	[ "$MODULES" = stock ] || trace_failures
	cat /proc/scripted_rnic
	# Nothing that these drivers normally do may be reported as a driver's fault.
	[ "$MODULES" = stock ] || refute has_reason DRIVER_EVENT_UNEXPECTED
}

pings()
{
	run_rping "$ADDR4"
	port=$((port + 1))
	has_habit ipv4_only || run_rping "$ADDR6"
}

# These drivers report a closed port as a reset. From siw, a reset would mean that something
# listens there.
closed_port()
{
	[ "$MODULES" = stock ] || trace_failures
	refute rping -c -a "$ADDR4" -p "$port" -C 1 &>"$CASE_DIR/output"
	grep 'RDMA_CM_EVENT_REJECTED, error -104' "$CASE_DIR/output"
	[ "$MODULES" != stock ] || return 0
	refute has_reason LIKELY_REJECT_OR_STREAMING
	[ "$MODULES" != ours ] || says 'nothing listens there' rdmacm why
}

# 100 clients connect at once, and each must get its own private data back.
storm()
{
	says '^ok 1 200 connections' many_connections -d "$RDMA_DEV" -a "$ADDR4"
}

# habit_case NAME COMMAND...
habit_case()
{
	port=$((port + 2))
	run_case "$profile: $1" "${@:2}"
}

# Each case starts its own NFS server, which has to listen through the current profile.
nfs()
{
	nfs_serve
	nfs_case "$@"
}

# start_daemon iwpmd|rdmapmd
start_daemon()
{
	if [ "$1" = iwpmd ]; then
		start_iwpmd
	else
		start_mapper
	fi
	wait_for 20 is_mapped
}

# True if a new listener gets a port other than the one that own_tcp gives it without a mapper.
is_mapped()
{
	local status=0

	port=$((port + 1))
	serve rping -s -a "$ADDR4" -p "$port"
	! has_tcp_listener $((port ^ 0x8000)) || status=1
	stop "$server"
	return "$status"
}

# Without a profile, siw's local port is never mapped. Here it is, and each end must still
# report the other's unmapped port.
mapped()
{
	local ends

	start_daemon "$1"
	port=$((port + 1))
	pings
	nfs 4.2 "$ADDR4"
	ends=$(cm_ids state CONNECT | grep -oE "addr $ADDR4:[0-9]+" | sort | uniq -c)
	echo "$ends"
	expect_eq "the ports that both ends name" "$(grep -c '^ *2 ' <<<"$ends")" 2
}

: "${FULL=0}"
begin_test
add_netdev cm0 type dummy
add_address cm0 192.0.2.1 2001:db8::1
ip address add fe80::1/64 dev cm0 nodad
for profile in "${PROFILES[@]}"; do
	run_tap "$profile, scripted" scripted "$profile"
done
remove_netdev cm0

# This keeps the ports that own_tcp picks apart from those that the host's TCP uses.
set_sysctl net/ipv4/ip_local_port_range "40000 50000"
load_plain_siw
topo_single siw
for profile in "${PROFILES[@]}"; do
	depth=${#deferred[@]}
	take_profile "$profile" netdev=cm0
	habit_case rping pings
	habit_case "a closed port" closed_port
	habit_case "a storm of 200 connections" storm
	habit_case "NFS v4.2" nfs 4.2 "$ADDR4"
	if ((FULL)) && ! has_habit ipv4_only; then
		habit_case "NFS v3 over IPv6" nfs 3 "$ADDR6"
	fi
	if ((FULL)) && has_habit own_tcp; then
		protect_stock_from_mapper
		habit_case "rping and NFS with ports that iwpmd maps" mapped iwpmd
		habit_case "rping and NFS with ports that rdmapmd maps" mapped rdmapmd
	fi
	run_deferred "$depth"
done
end_test
