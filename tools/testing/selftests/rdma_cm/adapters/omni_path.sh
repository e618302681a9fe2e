#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# An Omni-Path adapter is added to a host that runs our modules. It is rxe with hfi1's
# capability bit. tools/testing/package/cases has the refusal to install.
#
# needs: rdma_rxe.ko omni_path_ports.ko rdmacm
# guest: --timeout 100

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/programs.sh"

readonly OPA4=198.51.100.1

add_adapter()
{
	add_netdev opa0 type dummy
	add_address opa0 "$OPA4" 2001:db8:1::1
	add_rdma_device rxe opa0
}

is_logged()
{
	add_adapter
	dmesg --level=err | grep 'rxe_opa0: .*port 1 is Omni-Path.*no connections'
	# ib_cm has not opened the port, so its own consumers cannot use it either.
	[ -d "/sys/class/infiniband/$RDMA_DEV/ports/1/cm_tx_msgs" ]
	[ ! -e /sys/class/infiniband/rxe_opa0/ports/1/cm_tx_msgs ]
}

# is_refused RPING_OPTION...
is_refused()
{
	add_adapter
	refute timeout 10 rping -p "$port" -C 1 "$@"
	says 'OMNI_PATH' rdmacm why
	grep 'remove.*modules' "$CASE_DIR/output"
}

others_serve()
{
	serve rping -s -a 0.0.0.0 -p "$port" -C 1
	add_adapter
	says 'rdma-ping-0:' rping -c -a "$ADDR4" -p "$port" -C 1 -v
	wait "$server"
	port=$((port + 1))
	serve rping -s -a 0.0.0.0 -p "$port" -C 1
	says 'rdma-ping-0:' rping -c -a "$ADDR4" -p "$port" -C 1 -v
	wait "$server"
}

# is_refused_anew RPING_OPTION...
# Reload the modules first, so that "rdmacm why" has no record of the earlier failure.
is_refused_anew()
{
	unload_modules
	load_modules
	is_refused "$@"
}

modprobe omni_path_ports
begin_test
defer unload omni_path_ports
topo_single rxe
run_case "the kernel log says that its port is not served" is_logged
run_case "a connect from it fails, and rdmacm says why" is_refused -c -a $OPA4
run_case "so does a listener on its address" is_refused_anew -s -a $OPA4
run_case "wildcard listeners go on serving the other device" others_serve
end_test
