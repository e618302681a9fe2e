#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The host's rules for TCP decide about SDP's connections and, after "rdmacm firewall on", about
# those of every service.
#
# needs: rdma_rxe.ko rping
# guest: --timeout 250

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/rdmacm.sh"
. "$SELFTESTS/lib/sh/sdp.sh"

readonly OPEN_PORT=7400 CLOSED_PORT=7401

sdp_cases()
{
	defer nft delete table inet wall
	mountpoint -q /sys/fs/cgroup || defer_mount -t cgroup2 cgroup2 /sys/fs/cgroup
	mkdir /sys/fs/cgroup/walled
	defer rmdir /sys/fs/cgroup/walled
	sdp_firewall roce "$PEER4" "$PEER6"
}

setting()
{
	defer rdmacm firewall off
	expect_eq "the default" "$(rdmacm firewall)" "firewall off"
	rdmacm firewall on
	expect_eq "the JSON" "$(rdmacm -j firewall show)" '{"firewall":"on"}'
	expect_eq "another namespace's" "$(unshare --net rdmacm firewall)" "firewall off"
	rdmacm firewall save >"$CASE_DIR/saved"
	refuses 2 CAP_NET_ADMIN setpriv --reuid=65534 rdmacm firewall off
	rdmacm firewall off
	rdmacm firewall restore "$CASE_DIR/saved"
	expect_eq "the restored setting" "$(rdmacm firewall)" "firewall on"
}

on_server()
{
	${PEER_NAMESPACE:+ip netns exec "$PEER_NAMESPACE"} "$@"
}

server_listens()
{
	[ -n "$(on_server rdmacm show state listening port "$1")" ]
}

pings()
{
	rping -c -a "$1" -p "$2" -C 1
}

# services ADDRESS
services()
{
	local port

	for port in $OPEN_PORT $CLOSED_PORT; do
		spawn ${PEER_NAMESPACE:+ip netns exec "$PEER_NAMESPACE"} rping -s -P -a "$1" -p "$port"
		wait_for 20 server_listens "$port"
	done
	on_server nft -f - <<-END
		table inet wall {
			chain in {
				type filter hook input priority 0; policy drop
				udp dport $ROCE_PORT accept
				meta l4proto ipv6-icmp accept
				ct state established accept
				tcp dport $OPEN_PORT ct state new accept
			}
		}
	END
	defer on_server nft delete table inet wall
	pings "$1" "$CLOSED_PORT"

	on_server rdmacm firewall on
	defer on_server rdmacm firewall off
	pings "$1" "$OPEN_PORT"
	refute pings "$1" "$CLOSED_PORT"
	has_all "$(on_server rdmacm why all sport "$CLOSED_PORT" src "$1")" FIREWALL_REFUSED "nft list"
	on_server nft add rule inet wall in tcp dport "$CLOSED_PORT" accept
	pings "$1" "$CLOSED_PORT"
}

begin_test
run_case "the module loads" load_sdp
trace_sdp
topo_veth rxe
run_tap SDP sdp_cases
run_case "the setting is off by default, saved and restored" setting
run_case "rxe: a closed port keeps rping out over IPv4" services "$PEER4"
run_case "rxe: and over IPv6" services "$PEER6"
topo_clear
topo_ib servers
run_case "InfiniBand: a closed port keeps rping out" services "$PEER4"
end_test
