#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The faults of plain siw that ours mends. With one CPU and a kernel that can be preempted,
# priorities decide each race.
#
# guest: --cpus 1 --timeout 120

# shellcheck source-path=SCRIPTDIR/..
. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/suites.sh"

readonly PREEMPT=/sys/kernel/debug/sched/preempt

# A kernel without that file has one model only.
preempt_fully()
{
	mountpoint -q /sys/kernel/debug || mount -t debugfs none /sys/kernel/debug
	[ -e $PREEMPT ] || return 0
	defer set_preemption "$(sed -E 's/.*\((.*)\).*/\1/' $PREEMPT)"
	set_preemption full
}

set_preemption()
{
	echo "$1" >$PREEMPT
}

# Softirqs that take long, as they do in an emulator, are left to this thread.
deliver_packets_first()
{
	local pid

	pid=$(pgrep -x ksoftirqd/0)
	chrt --fifo --pid 2 "$pid"
	defer chrt --other --pid 0 "$pid"
}

begin_test
preempt_fully
deliver_packets_first
modprobe slow_qp_lookup
defer unload slow_qp_lookup
topo_suites siw
run_suite siw_faults "$@"
end_test
