#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Unmodified programs run over siw, and their ids are listed.
#
# needs: siw.ko
# guest: --timeout 280

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/cm_endpoint.sh"
. "$SELFTESTS/lib/sh/listing.sh"
. "$SELFTESTS/lib/sh/programs.sh"

readonly PREEMPTION=/sys/kernel/debug/sched/preempt

# The server yields the CPU to whatever its Reply wakes, so the client's first Send
# comes before the accept has returned.
send_overtakes_accept()
{
	if [ -e "$PREEMPTION" ]; then
		[[ $(<"$PREEMPTION") =~ \((.*)\) ]]
		defer sh -c "echo ${BASH_REMATCH[1]} >$PREEMPTION"
		echo full >"$PREEMPTION"
	fi
	# This busy loop keeps kernel threads off the other CPU.
	spawn taskset -c 1 sh -c 'while :; do :; done'
	for _ in 1 2 3 4 5; do
		port=$((port + 1))
		serve taskset -c 0 chrt --idle 0 rping -s -a "$ADDR4" -p "$port" -C 1
		says 'rdma-ping-0:' taskset -c 0 rping -c -a "$ADDR4" -p "$port" -C 1 -v
		wait "$server"
	done
}

begin_test
topo_single siw
listing_cases
program_cases
# Plain siw does not process a Send that arrives so early.
[ "$MODULES" != ours ] || run_case "a Send that overtakes the accept" send_overtakes_accept
end_test
