#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Keepalive, "rdmacm kill" and the records of how connections end, within one host. The guest's
# clock skips the many periods that the cases wait for.
#
# needs: rdma_rxe.ko siw.ko failure_consumer.ko
# guest: --count-instructions --skip-idle --cpus 1 --timeout 400
# long guest: --count-instructions --skip-idle --cpus 1 --memory 3072 --env LARGE=1 --timeout 3000

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/rdmacm.sh"
. "$SELFTESTS/lib/sh/suites.sh"

CASE_TIMEOUT=2000

# run_ends TITLE [CASE]...
run_ends()
{
	run_tap "$1" keepalive_ends -d "$RDMA_DEV" -a "$ADDR4" -b "$PEER4" \
		${PEER_NAMESPACE:+-n "$PEER_NAMESPACE"} "${@:2}"
}

# Print a command that drops the arriving packets which match an nftables expression.
dropping()
{
	echo "nft 'add table inet cable; add chain inet cable in { type filter hook input" \
		"priority 0; }; add rule inet cable in iifname \"cm*\" $* drop'"
}

use_netfilter()
{
	CUT=$(dropping) LOSE=$(dropping "numgen random mod 10 0")
	LOSE_DREQS=$(dropping "udp dport $ROCE_PORT @th,360,8 ${CM_ATTRIBUTE[dreq]}")
	MEND="nft delete table inet cable"
}

use_hcasim_faults()
{
	local add="mkdir $HCASIM/faults/link && cd $HCASIM/faults/link && echo $CLASS_CM >class"

	CUT="$add && echo drop >action"
	LOSE_DREQS="$add && echo ${CM_ATTRIBUTE[dreq]} >attribute && echo drop >action"
	MEND="rmdir $HCASIM/faults/link"
}

# The suite's bystander connects to this end's own address, and must stay on its device.
topo_link()
{
	topo_veth "$1"
	add_rule -4 pref 7 from "$PEER4" lookup 4791
	add_rule -4 pref 8 to "$ADDR4" lookup local
}

settings()
{
	defer rdmacm keepalive unset
	expect_eq "the default" "$(rdmacm keepalive)" "period none"
	rdmacm keepalive set 3s
	expect_eq "the JSON" "$(rdmacm -j keepalive show)" '{"period_ms":3000}'
	expect_eq "another namespace's" "$(unshare --net rdmacm keepalive)" "period none"
	rdmacm keepalive save >"$CASE_DIR/saved"
	refuses 1 "is not from 1000ms to 3600s" rdmacm keepalive set 999ms
	refuses 2 CAP_NET_ADMIN setpriv --reuid=65534 rdmacm keepalive unset
	expect_eq "the period" "$(rdmacm keepalive)" "period 3000ms"
	rdmacm keepalive unset
	rdmacm keepalive restore "$CASE_DIR/saved"
	expect_eq "the restored period" "$(rdmacm keepalive)" "period 3000ms"
}

kill_is_guarded()
{
	spawn rping -s -a "$ADDR4" -p 7000
	wait_listener 7000
	refuses 1 "kill needs a filter" rdmacm kill
	refuses 1 "kill needs a filter" rdmacm kill ""
	refuses 2 CAP_NET_ADMIN setpriv --reuid=65534 rdmacm kill port 1
	expect_eq "the killed ids" "$(rdmacm -j kill port 7000)" "[]"
	is_listening 7000
}

has_connection()
{
	[ -n "$(rdmacm show state established owner "$1")" ]
}

kernel_call()
{
	spawn rping -s -a "$PEER4" -p 7001
	wait_listener 7001
	spawn modprobe failure_consumer address="$PEER4" port=7001 keepalive_ms=2000
	wait_for 20 has_connection failure_consumer
	eval "$CUT"
	defer eval "$MEND"
	wait $!
	defer rmmod failure_consumer
	expect_eq "the outcome" "$(</sys/module/failure_consumer/parameters/outcome)" \
		"-110 PEER_SILENT step 7 remote 1 code 0"
}

begin_test
topo_suites rxe
if [ -n "${LARGE-}" ]; then
	set_sysctl net/rdma_ucm/max_user_ids 200000
	set_sysctl net/rdma_ucm/max_user_events 400000
	run_suite keepalive_wire "100,000"
	end_test
	exit
fi
run_suite keepalive_wire
topo_clear

export CUT LOSE LOSE_DREQS MEND
use_netfilter
topo_link rxe
run_case "the period is set, saved and restored for one namespace" settings
run_case "kill needs a filter and CAP_NET_ADMIN, and spares listeners" kill_is_guarded
run_case "a kernel consumer sets a period of its own" kernel_call
run_ends rxe
topo_clear
topo_link siw
run_ends "our siw" cable: outage: loss: kill: record:
topo_clear
load_plain_siw
topo_link siw
run_ends "plain siw" cable: kill:
topo_clear

topo_ib peer
use_hcasim_faults
run_ends InfiniBand cable: outage: forgotten: kill: record:
use_profile mlx4 hca0 hca1
run_ends "InfiniBand with mlx4's rewritten ids" cable: outage:
end_test
