#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The bugs of plain siw that our siw fixes. With one CPU and a preemptible kernel, the
# threads' priorities decide each race.
#
# needs: siw.ko slow_qp_lookup.ko
# guest: --cpus 1 --timeout 120

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/suites.sh"

readonly PREEMPT=/sys/kernel/debug/sched/preempt

# A kernel without that file has only one preemption model.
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

# Softirqs that take long, as they do in an emulator, are deferred to ksoftirqd. Give it
# priority over the test's threads.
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
