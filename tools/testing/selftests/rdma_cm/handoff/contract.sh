#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A handoff against a scripted peer, the sockets that are refused, calls that
# race with it, and a kernel consumer.
#
# needs: siw.ko rdma_rxe.ko handoff_consumer.ko tls.ko
# guest: --threads multi --timeout 150

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/suites.sh"

# The module's cases run as it loads.
kernel_consumer()
{
	modprobe handoff_consumer address="$1"
	unload handoff_consumer
}

CASE_TIMEOUT=60

begin_test
trace_failures
modprobe -a rdma_rxe tls
topo_suites siw
add_rdma_device rxe spare0
run_suite handoff_peer
run_suite handoff_socket
run_case "a kernel consumer over IPv4" kernel_consumer $MAIN_ADDR
run_case "a kernel consumer over IPv6" kernel_consumer 2001:db8::1

remove_rdma_device siw_main0
load_plain_siw
add_rdma_device siw main0
run_suite handoff_socket "without the ops"
end_test
