#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The RoCE version that each policy picks, as tshark sees it on the wire.
#
# needs: rdmacm tshark tcpdump
# guest: --timeout 250
#
#	client (namespace) --+-- near0, on the same link
#	                     +-- router (namespace) -- far0

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/nfs.sh"

readonly OWN4=192.0.2.1 NEAR4=192.0.2.2 NEAR6=2001:db8::2 FAR4=198.51.100.2 FAR6=2001:db8:1::2
readonly DESTINATIONS=("$NEAR4" "$NEAR6" "$FAR4" "$FAR6")
readonly NO_V1_ROUTE="ENETUNREACH ROCE_V1_NOT_ROUTABLE" MISSING="EPROTONOSUPPORT ROCE_VERSION_MISSING"
readonly OPTION_DEFAULT=1 OPTION_BY_ROUTE=2 OPTION_V1=3 OPTION_V2=4

# The expected outcome for each port type and policy: on the link / through the router.
declare -rA OUTCOME=(
	[both default]="v2/v2"		[both by-route]="v1/v2"
	[both v1]="v1/$NO_V1_ROUTE"	[both v2]="v2/v2"
	[v1 default]="v1/$NO_V1_ROUTE"	[v1 by-route]="v1/$NO_V1_ROUTE"
	[v1 v1]="v1/$NO_V1_ROUTE"	[v1 v2]="$MISSING/$MISSING"
	[v2 default]="v2/v2"		[v2 by-route]="v2/v2"
	[v2 v1]="$MISSING/$MISSING"	[v2 v2]="v2/v2"
)

at_client()
{
	in_namespace client "$@"
}

topology()
{
	local address

	add_namespace client
	add_namespace router
	add_netdev near0 type veth peer name near0 netns router
	add_netdev far0 type veth peer name far0 netns router
	in_namespace router sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1 \
		net.ipv6.conf.{default,far0}.accept_dad=0
	ip -n router -batch - <<-END
		link add cm0 type veth peer name cm0 netns client
		link add hub up type bridge mcast_snooping 0
		link set cm0 master hub up
		link set near0 master hub up
		link set far0 up
		address add 192.0.2.254/24 dev hub
		address add 2001:db8::fe/64 dev hub nodad
		address add 198.51.100.254/24 dev far0
		address add 2001:db8:1::fe/64 dev far0 nodad
	END
	configure_netdev near0 $NEAR4 $NEAR6
	configure_netdev far0 $FAR4 $FAR6
	ip route add 192.0.2.0/24 via 198.51.100.254 metric 2000
	# With a source address, IPv6 routing does not insist on the interface.
	add_rule -6 from $FAR6 lookup 100
	ip route add 2001:db8::/64 via 2001:db8:1::fe table 100
	ip route add 2001:db8:1::/64 dev far0 table 100
	at_client sysctl -qw net.ipv6.conf.cm0.accept_dad=0
	ip -n client -batch - <<-END
		address add $OWN4/24 dev cm0
		address add 2001:db8::1/64 dev cm0 nodad
		link set cm0 up
		route add 198.51.100.0/24 via 192.0.2.254
		route add 2001:db8:1::/64 via 2001:db8::fe
	END
	roce_add far far0 both
	for address in "${DESTINATIONS[@]}"; do
		wait_for 20 at_client ping -q -c1 -W1 "$address" >/dev/null
	done
	ping -q -c1 -W5 198.51.100.254 >/dev/null
	ping -q -c1 -W5 2001:db8:1::fe >/dev/null
}

# ports OWN_TYPES NEAR_TYPES
ports()
{
	roce_add own cm0 "$1" "" client
	roce_add near near0 "$2"
	defer at_client rdmacm roce flush
	wait_active own near
}

# expect_versions EXPECTED ARGUMENT...
# Run probe_roce_version. EXPECTED is its output, with commas between the lines.
expect_versions()
{
	local got

	got=$(probe_roce_version client "${@:2}")
	expect_eq "probe_roce_version ${*:2}" "${got//$'\n'/,}" "$1"
}

# route_predicts OUTCOME ADDRESS
route_predicts()
{
	local line

	line=$(at_client rdmacm route "$2" 2>/dev/null) || [[ $1 != v? ]]
	[[ $line == *" type roce-$1"* || $line == *" fails ${1#* }" ]] || fail "not $1: $line"
}

# Try each policy, and append to $EXPECTED the kind of frame that each port number must use.
matrix()
{
	local policy near far outcome address

	ports "$1" both
	for policy in default by-route v1 v2; do
		near=${OUTCOME[$1 $policy]%/*} far=${OUTCOME[$1 $policy]#*/}
		if [ "$near" = "$MISSING" ]; then
			refute at_client rdmacm roce set own/1 "$policy"
			at_client rdmacm roce add 0.0.0.0/0 "$policy"
			at_client rdmacm roce add ::/0 "$policy"
		else
			at_client rdmacm roce set own/1 "$policy"
		fi
		expect_versions "$near,$near,$far,$far" "port=$2" "${DESTINATIONS[@]}"
		for address in "${DESTINATIONS[@]}"; do
			[[ $address == "$NEAR4" || $address == "$NEAR6" ]] && outcome=$near || outcome=$far
			route_predicts "$outcome" "$address"
			[[ $outcome != v2 ]] || { [[ $address == *:* ]] && outcome=ipv6 || outcome=ip; }
			[[ $outcome == *" "* ]] || echo "$2 $outcome" >>"$EXPECTED"
			set -- "$1" $(($2 + 1))
		done
		at_client rdmacm roce flush
	done
}

# From one REQ to the next, every frame in either direction must have that REQ's RoCE
# version, data frames included.
check_frame_versions()
{
	tshark -r "$CAPTURE" -Y infiniband -T fields -e frame.protocols \
		-e infiniband.cm.req.serviceid.dport 2>/dev/null |
	awk -F'\t' '
		{ split($1, layers, ":"); version = layers[3] == "infiniband" ? "v1" : layers[3] }
		$2 { port = $2 }
		{ frames[port]++; seen[port " " version] }
		END { for (key in seen) { split(key, parts, " "); if (frames[parts[1]] >= 9) print key } }
	' | while read -r port version; do echo "$((port)) $version"; done | sort | diff - "$EXPECTED"
}

precedence()
{
	ports both both
	at_client rdmacm roce set own/1 by-route
	at_client rdmacm roce add 192.0.2.0/24 v2
	expect_versions v2,v1 "$NEAR4" "$NEAR6"
	at_client rdmacm roce add 192.0.2.0/30 v1
	at_client rdmacm roce add 192.0.2.4/32 v2
	at_client rdmacm roce add 2001:db8::/32 default
	expect_versions v1,v2 "$NEAR4" "$NEAR6"
	expect_versions v2,v1,v1,v2 option="$OPTION_V2" "$NEAR4" option="$OPTION_V1" "$NEAR6" \
		option="$OPTION_BY_ROUTE" "$NEAR6" option="$OPTION_DEFAULT" "$NEAR4"
	# An id that is bound already has a GID entry.
	expect_versions v1,v2 from="$OWN4" "$NEAR4" "$FAR4"
	expect_eq "the route" "$(at_client rdmacm route "$NEAR4" | sed 's/slot [0-9]*/slot N/')" \
		"$NEAR4 from $OWN4 netdev cm0 link own/1 slot N gid ::ffff:$OWN4 type roce-v1 policy v1 by rule 192.0.2.0/30"
	at_client rdmacm route "$FAR4" | grep " gateway .* type roce-v2-ipv4 policy by-route by port$"
	at_client rdmacm route "$NEAR6" policy v1 | grep " type roce-v1 policy v1 by id$"
}

default_mode()
{
	local config=/sys/kernel/config/rdma_cm/own

	ports both both
	mkdir "$config"
	defer rmdir "$config"
	echo "IB/RoCE v1" >"$config"/ports/1/default_roce_mode
	expect_versions "v1,$NO_V1_ROUTE" "$NEAR4" "$FAR4"
	# The failure does not wait for a gateway that is silent.
	ip -n client route add "$FAR4" via 192.0.2.77
	defer ip -n client route delete "$FAR4"
	expect_versions "$NO_V1_ROUTE" "$FAR4"
	at_client rdmacm roce | grep "^link own/1 policy default versions v1,v2 default v1$"
}

# Also shows that the servers' namespace and the client's do not share a policy.
passive_side()
{
	ports both both
	defer rdmacm roce flush
	rdmacm roce set near/1 v1
	rdmacm roce set own/1 v1
	rdmacm roce add 0.0.0.0/0 v1
	expect_versions v2,v2 "$NEAR4" sidr "$NEAR4"
	rdmacm roce replace 0.0.0.0/0 v2
	expect_versions v1,v1 option="$OPTION_V1" "$NEAR4" sidr "$NEAR4"
}

datagrams()
{
	ports both both
	at_client rdmacm roce set own/1 by-route
	expect_versions v1,v1,v2,v2 sidr "${DESTINATIONS[@]}"
	expect_versions v1 from="$OWN4" group=233.252.0.1 "$NEAR4"
	at_client rdmacm roce add 233.252.0.0/24 v2
	expect_versions v2 from="$OWN4" group=233.252.0.1 "$NEAR4"
}

established_stays()
{
	ports both both
	at_client rdmacm roce set own/1 v1
	expect_versions v1,v2 \
		"meanwhile=nsenter --net=/run/netns/client rdmacm roce set own/1 v2" "$NEAR4" "$NEAR4"
}

nfs_to_both()
{
	local address

	ports both v1
	at_client rdmacm roce set own/1 by-route
	nfs_serve
	head -c 1M /dev/urandom >"$NFS_EXPORT/file"
	for address in $NEAR4 $FAR4; do
		mkdir "$CASE_DIR/$address"
		at_client mount -t nfs -o "vers=3,nolock,mountproto=tcp,port=$NFS_PORT,proto=rdma,retry=0" \
			"$address:$NFS_EXPORT" "$CASE_DIR/$address"
		defer umount "$CASE_DIR/$address"
	done
	cmp "$CASE_DIR/$NEAR4/file" "$CASE_DIR/$FAR4/file"
	cmp "$CASE_DIR/$NEAR4/file" "$NFS_EXPORT/file"
	expect_eq "connections on the port" "$(count_ids link own/1 state CONNECT)" 2
}

begin_test
trace_failures
topology
# shellcheck disable=SC2154 # it is cases.sh's
CAPTURE=${RESULTS:-$test_dir}/matrix.pcap EXPECTED=$test_dir/expected
# The router's end of the client's cable.
NETDEV=cm0 CAPTURE_IN=router capture_start "$CAPTURE"
run_case "each policy on a port with both versions" matrix both 7100
run_case "each policy on a port with v1" matrix v1 7200
run_case "each policy on a port with v2" matrix v2 7300
PEER4=$OWN4 capture_stop
run_case "tshark sees those versions, and no frame where it failed" check_frame_versions
run_case "an option over the longest rule over the port" precedence
run_case "default follows default_roce_mode" default_mode
run_case "the passive side answers as it is asked" passive_side
run_case "SIDR and multicast follow the entry" datagrams
run_case "a change leaves a connection alone" established_stays
run_case "NFS reaches a v1 neighbour and a routed v2 server from one port" nfs_to_both
end_test
