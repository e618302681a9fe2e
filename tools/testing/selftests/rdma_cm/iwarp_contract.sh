#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What programs and peers can rely on over iWARP, also when things go wrong.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib.sh"
. "$SELFTESTS/lib/suites.sh"

# The stock modules report a removal only in this order; network_faults.sh has the other.
modprobe ib_uverbs

begin_test
topo_suites siw
# A host that is silent then costs 7 s, not 2 minutes.
set_sysctl net/ipv4/tcp_syn_retries 2
start_patience
for suite in connect ports killed commands events mpa hotplug many; do
	run_suite $suite
done
finish_patience
end_test
