#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A client, a proxy and a device with no connection manager, each in its own guest.
#
# needs: rdma_rxe.ko rdmacm tcpdump
# guest: --trio --modules ours,ours,stock --cpus 1 --memory 512 --timeout 200

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/proxy.sh"

# A UD Send to QP 1, over IPv4 or IPv6.
readonly MAD='(ip and udp[12:4] & 0xffffff = 1) or (ip6 and ip6[52:4] & 0xffffff = 1)'

# count_packets FILTER
count_packets()
{
	tcpdump -Z root -n -r "$CASE_DIR/capture" "udp dst port $ROCE_PORT and $1" 2>/dev/null | wc -l
}

# check_capture DEVICE PROXY
check_capture()
{
	capture_stop
	[ "$(count_packets "($MAD) and host $2")" -ge 5 ]
	expect_eq "MADs without the proxy" "$(count_packets "($MAD) and not host $2")" 0
	[ "$(count_packets "not ($MAD) and host $1")" -ge 16 ]
	expect_eq "data without the device" "$(count_packets "not ($MAD) and not host $1")" 0
}

# through_proxy rc|uc DEVICE PROXY option|rule
through_proxy()
{
	on_guest "$CLIENT" capture_start "$CASE_DIR/capture" "udp port $ROCE_PORT"
	if [ "$4" = option ]; then
		start_proxy_programs "$1" "$2" "$3"
	else
		on_guest "$CLIENT" rdmacm proxy add "$2" via "$3"
		on_guest "$CLIENT" defer rdmacm proxy delete "$2"
		start_proxy_programs "$1" "$2"
	fi
	exchange "with the proxy"
	cut_proxy_link
	exchange "without it"
	restore_proxy_link
	end_proxy_programs
	on_guest "$CLIENT" check_capture "$2" "$3"
	on_guest "$DEVICE" has_no_cm
}

# The device's guest loads the stock modules, and gets a request as if it were a proxy.
stock_proxy()
{
	if [ "$GUEST" = "$DEVICE" ]; then
		MODULES=stock load_modules
		spawn ucmatose -P ib -p "$PROXY_PORT"
		wait_listener "$PROXY_PORT"
	fi
	barrier
	if [ "$GUEST" = "$CLIENT" ]; then
		refute proxy_client rc "$PROXY4" "$PROXY_PORT" "$DEVICE4" </dev/null
		grep "reason=PEER_REJECTED status=12$" "$TRACING/trace"
	fi
	barrier
}

CASE_TIMEOUT=40

on_guest $DEVICE declare -g MODULES=none
begin_test
on_guest $CLIENT trace_failures
topo_cable rxe
run_case "RC over IPv4, by option" through_proxy rc $DEVICE4 $PROXY4 option
run_case "UC over IPv6, by option" through_proxy uc $DEVICE6 $PROXY6 option
run_case "RC over IPv6, by a rule" through_proxy rc $DEVICE6 $PROXY6 rule
run_case "UC over IPv4, by a rule" through_proxy uc $DEVICE4 $PROXY4 rule
run_case "the distribution's modules reject a request for another device" stock_proxy
end_test
