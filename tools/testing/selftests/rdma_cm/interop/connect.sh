#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Our modules against the distribution's, in both roles; and a stock client against our
# listeners on a loopback address and on an address that does not exist yet.
#
# needs: siw.ko rdma_rxe.ko rdmacm
# guest: --pair --modules ours,stock
# long guest: --pair --modules mixed,stock

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/cm_endpoint.sh"

readonly ROLES=(server client)
port=7000

# Ours serves on port $port of an address, and the stock guest calls.
serve_at()
{
	if [ "$GUEST" = 0 ]; then
		spawn rping -s -P -a "$1" -p "$port" -C 3 -V
		wait_listener "$port"
	fi
	barrier
}

call()
{
	timeout 20 rping -c -a "$1" -p "$port" -C 3 -V -v 2>&1 | tee "$CASE_DIR/output"
	grep -q rdma-ping-2: "$CASE_DIR/output"
}

# rping does not exit if rdma_connect() itself fails, as it does on siw.
expect_refused()
{
	spawn rping -c -a "$1" -p "$port" -C 1 &>"$CASE_DIR/output"
	wait_for 10 grep -qE 'REJECTED|Connection refused' "$CASE_DIR/output"
}

# loopback_is_private ADDRESS PEER_ADDRESS
loopback_is_private()
{
	serve_at "$1"
	on_guest 1 expect_refused "$2"
	barrier
	on_guest 0 call "$1"
}

# TCP itself does complete this connection.
forwarded_to_loopback()
{
	if [ "$GUEST" = 0 ]; then
		set_sysctl "net/ipv4/conf/$NETDEV/route_localnet" 1
		nft "add table ip forward_to_lo { chain c { type nat hook prerouting priority 0;
			tcp dport $port dnat to 127.0.0.1; }; }"
		defer nft delete table ip forward_to_lo
	fi
	loopback_is_private 127.0.0.1 "$PEER4"
	[ "$GUEST" != 0 ] || rdmacm why last 3 | grep IP_HEADER_ADDRESS
}

# floats 4|6 ADDRESS PREFIX_LENGTH [FLAG]
floats()
{
	on_guest 0 set_sysctl "net/ipv$1/ip_nonlocal_bind" 1
	serve_at "$2"
	for _ in first again; do
		on_guest 0 ip address add "$2/$3" dev "$NETDEV" "${@:4}"
		barrier
		on_guest 1 wait_for 10 call "$2"
		barrier
		on_guest 0 ip address delete "$2/$3" dev "$NETDEV"
	done
}

# The mixed stack has the stock rdma_cm, which lacks these.
special_addresses()
{
	barrier "$MODULES"
	[[ $MODULES$THEIRS != *mixed* ]] || return 0
	port=$((port + 1))
	run_case "$DRIVER: a stock client cannot reach our listener on 127.0.0.1" \
		loopback_is_private 127.0.0.1 "$PEER4"
	port=$((port + 1))
	run_case "$DRIVER: nor on ::1" loopback_is_private ::1 "$PEER6"
	port=$((port + 1))
	[ "$DRIVER" != siw ] || run_case "siw: nor through NAT" forwarded_to_loopback
	port=$((port + 1))
	run_case "$DRIVER: it reaches an IPv4 address that comes later" floats 4 192.0.2.7 32
	port=$((port + 1))
	run_case "$DRIVER: and an IPv6 address" floats 6 2001:db8::7 128 nodad
}

# exchanges DRIVER SCENARIO...
exchanges()
{
	local scenario server family

	topo_cable "$1"
	for scenario in "${@:2}"; do
		for server in 0 1; do
			for family in 4 6; do
				run_case "$1, IPv$family, as ${ROLES[server]}: $scenario" \
					exchange $server $family "$scenario" $((++port))
			done
		done
	done
	special_addresses
	topo_clear
}

begin_test
exchanges rxe client-closes server-closes reject no-listener sidr sidr-reject
exchanges siw client-closes server-closes reject no-listener
end_test
