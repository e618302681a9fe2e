#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The same scenarios between two hosts, in all four pairings of our modules and
# the distribution's: delay, jitter, loss, duplicates, servers that reject or are
# slow, reused QP numbers, and ends that die. compare/scenario.h has the plans.
# SEEDS, with commas between them, and SCENARIOS choose other ones. Each message
# and each outcome stays among the results.
#
# With one CPU, a scenario can tell when the kernel has finished with a message.
# The distribution's modules for 6.1 have other timers than ours.
#
# needs: rdma_rxe.ko
# guest: --pair --kernel 6.12 --cpus 1 --timeout 400
# long guest: --pair --kernel 6.12 --cpus 1 --env SEEDS=2,3,4,5 --timeout 1000

. "$(dirname "$0")/../lib.sh"

: "${SEEDS:=1}" "${SCENARIOS:=80}"
CASE_TIMEOUT=200
# One link is shared by all scenarios. Each scenario with a crash has one more for each direction.
readonly LINKS=17
readonly RECORDS=${RESULTS:-$SYNC_DIR}

# Guest 0's links are on a veth pair, from whose far end the relay copies to the cable.
add_links()
{
	local lower=$CABLE link n

	modprobe -a rdma_rxe macvlan
	set_sysctl net/ipv4/conf/all/arp_ignore 1
	set_sysctl net/ipv6/conf/default/disable_ipv6 1
	if [ "$GUEST" = 0 ]; then
		lower=near0
		add_netdev near0 up type veth peer name far0
		ip link set far0 up
		ip link set "$CABLE" promisc on
		defer ip link set "$CABLE" promisc off
	fi
	ip link set "$CABLE" up
	{
		for ((link = 0; link < LINKS; link++)); do
			echo "link add link$link link $lower up type macvlan"
			echo "address add 198.18.$link.$((GUEST + 1))/24 dev link$link"
		done
		for ((n = 0; n < 2 * SCENARIOS; n++)); do
			echo "address add 198.19.$((n / 2)).$((n % 2 * 4 + GUEST + 1))/30 dev link0"
		done
	} | ip -batch -
	for ((link = 0; link < LINKS; link++)); do
		defer remove_netdev link$link
		add_rdma_device rxe link$link
	done
}

# reload STACK
# Reload the modules, so that no state of an earlier round is left. For any STACK but
# "stock", modprobe picks the files.
reload()
{
	local stock i

	unload_modules
	if [ "$1" = stock ]; then
		stock=/lib/modules/$(uname -r)/kernel/drivers/infiniband/core
		for ((i = ${#CM_MODULES[@]} - 1; i >= 0; i--)); do
			insmod "$stock/${CM_MODULES[i]}".ko*
		done
	fi
	MODULES=$1 load_modules
}

# start_until_ready LOG COMMAND...
start_until_ready()
{
	spawn "${@:2}" >>"$1"
	wait_for 30 grep -qs ^ready "$1"
}

# run_round SEED NAME STACK_OF_GUEST_0 STACK_OF_GUEST_1
run_round()
{
	local stacks=("${@:3}") arguments=("$1" "$SCENARIOS" "$GUEST")

	reload "${stacks[GUEST]}"
	on_guest 0 start_until_ready "$CASE_DIR/relay" lossy_relay "$1" far0 "$CABLE"
	start_until_ready "$CASE_DIR/servers" env -C "$CASE_DIR" \
		scenario_endpoints servers "${arguments[@]}"
	barrier
	wait_for 20 ping -q -c1 -W1 "198.18.0.$((OTHER_GUEST + 1))" >/dev/null
	env -C "$CASE_DIR" scenario_endpoints clients "${arguments[@]}"
	barrier
	on_guest 0 scenario_endpoints plans "${arguments[@]}" >"$CASE_DIR/plans"
	cat "$CASE_DIR"/* >"$RECORDS/seed$1.$2.$GUEST"
}

begin_test
add_links
for seed in ${SEEDS//,/ }; do
	run_case "seed $seed runs on the distribution's modules" run_round "$seed" stock stock stock
	run_case "seed $seed runs on one host of each" run_round "$seed" both "$MODULES" stock
	run_case "seed $seed runs on ours" run_round "$seed" ours "$MODULES" "$MODULES"
	run_case "seed $seed: no pairing is worse than the distribution's with itself" \
		on_guest 0 judge compare/compare_hosts.py "$RECORDS/seed$seed"
done
end_test
