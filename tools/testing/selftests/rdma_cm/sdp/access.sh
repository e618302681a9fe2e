#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Who may use SDP, and as whom: loading and enabling it, the owner of a port number,
# and the owner of TCP's packets on iWARP, also after a program's own handoff.
#
# needs: siw.ko rdma_rxe.ko handoff
# guest: --timeout 150

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/preload.sh"
. "$SELFTESTS/lib/sh/sdp.sh"

readonly NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups)

# sockets_are refused|made [WRAPPER]...
sockets_are()
{
	"${@:2}" sdp_enabled "$1"
}

# library_says TEXT [WRAPPER]...
# There is no route, so a connect that has got as far as TCP finds the network unreachable.
library_says()
{
	local said

	said=$("${@:2}" "${PRELOAD[@]}" bash -c '(: 3<>/dev/tcp/203.0.113.9/9) || true' 2>&1)
	[[ $said == *"$1"* ]] || fail "it said: $said"
}

nothing_loads_it()
{
	sockets_are refused
	sockets_are refused "${NOBODY[@]}"
	expect_eq "the listing" "$(rdmacm sdp)" ""
	refute rdmacm sdp stats
	library_says $'TCP; SDP: Protocol not supported\nbash: connect: Network is unreachable'
	echo "connect any use sdp" >"$CASE_DIR/rules"
	library_says "connect: Protocol not supported" env SDP_RULES="$CASE_DIR/rules"
	refute test -d /sys/module/sdp
	expect_eq "its aliases" "$(modinfo -F alias sdp)" ""
}

initial_namespace()
{
	load_sdp
	sockets_are made "${NOBODY[@]}"
	set_sysctl net/sdp/enabled 0
	sockets_are refused
	refute sysctl -w net.sdp.enabled=2
}

named_namespace()
{
	local inside=(ip netns exec other)

	ip netns add other
	defer ip netns delete other
	sockets_are refused "${inside[@]}"
	# A container without a user namespace has the host's uid 0, but not CAP_SYS_MODULE.
	refute "${inside[@]}" setpriv --bounding-set -sys_module tee /proc/sys/net/sdp/enabled <<<1
	sockets_are refused "${inside[@]}"
	enable_sdp other
	sockets_are made "${inside[@]}" "${NOBODY[@]}"
	sockets_are refused unshare --net
}

user_namespace()
{
	unshare --user --map-root-user --net sh -ec '
		echo 0 >/proc/sys/net/sdp/zcopy_threshold
		if echo 1 >/proc/sys/net/sdp/enabled; then exit 1; fi
		sdp_enabled refused'
}

use_cgroups()
{
	mkdir /run/net_cls
	defer rmdir /run/net_cls
	# nft looks for cgroups under /sys/fs/cgroup.
	mountpoint -q /sys/fs/cgroup || defer_mount -t cgroup2 cgroup2 /sys/fs/cgroup
	defer_mount -t cgroup -o net_cls net_cls /run/net_cls
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir {/sys/fs/cgroup,/run/net_cls}/{client,server}
	defer rmdir {/sys/fs/cgroup,/run/net_cls}/{client,server}
}

# The example's RDMA Write and Read are its only long packets.
handoff_keeps_owner()
{
	nft -f - <<-END
		table inet owner {
			chain out {
				type filter hook output priority 0
				meta length < 4000 accept
				tcp sport 7471 meta skuid 1001 meta skgid 2001 counter accept
				tcp dport 7471 meta skuid 1002 meta skgid 2002 counter accept
				counter comment "strays"
			}
		}
	END
	defer nft delete table inet owner
	chmod a+rw /dev/infiniband/{rdma_cm,uverbs*}
	spawn setpriv --reuid 1001 --regid 2001 --clear-groups handoff listen "$1" 7471 responder
	wait_for 20 has_tcp_listener 7471
	setpriv --reuid 1002 --regid 2002 --clear-groups handoff connect "$1" 7471 initiator
	wait $!
	nft list table inet owner | tee "$CASE_DIR/counts"
	grep -q 'packets 0 .*strays' "$CASE_DIR/counts"
	expect_eq "the rules that matched" "$(grep -c 'packets [1-9]' "$CASE_DIR/counts")" 2
}

begin_test
run_case "no socket, listing or preloaded program loads the module" nothing_loads_it
run_case "modprobe enables the initial namespace" initial_namespace
run_case "the host's root enables another" named_namespace
run_case "the root of a user namespace cannot" user_namespace
trace_sdp
use_cgroups

topo_single rxe
run_sdp sdp_ports
topo_clear

topo_single siw
run_sdp sdp_ports
run_tap "sdp_owner on TCP" sdp_owner tcp "$PEER4" "$PEER6" user same memory later:
run_sdp sdp_owner
# Linux 6.1 does not show SOL_SOCKET's options to a protocol.
[[ $(uname -r) == 6.1.* ]] || run_sdp sdp_owner later:
run_case "a handed-off socket keeps its owner over IPv4" handoff_keeps_owner "$ADDR4"
run_case "and over IPv6" handoff_keeps_owner "$ADDR6"
end_test
