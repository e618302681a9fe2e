#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What an administrator sees and sets. All but the failure events are as in the
# distribution's modules.
#
# needs: siw.ko rdma_rxe.ko
# also selected by: network_knobs
# guest: --timeout 150

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/suites.sh"

readonly CONFIG=/sys/kernel/config/rdma_cm
readonly COUNTER_GROUPS=(cm_rx_duplicates cm_rx_msgs cm_tx_msgs cm_tx_retries)
readonly COUNTERS=(apr drep dreq lap mra rej rep req rtu sidr_rep sidr_req)

# holds FILE LINE
holds()
{
	local text

	IFS= read -r -d '' text <"$1" || true
	expect_eq "$1" "$text" "$2"$'\n'
}

# put FILE TEXT
put()
{
	printf %s "$2" >"$1"
}

# fails_with MESSAGE COMMAND...
fails_with()
{
	refute "${@:2}" 2>"$CASE_DIR/error"
	[[ $(<"$CASE_DIR/error") == *"$1"* ]] || fail "${*:2}: $(<"$CASE_DIR/error")"
}

# configure DEVICE
# Sets $mode and $tos to the files of its port.
configure()
{
	mkdir "$CONFIG/$1"
	defer rmdir "$CONFIG/$1"
	mode=$CONFIG/$1/ports/1/default_roce_mode
	tos=$CONFIG/$1/ports/1/default_roce_tos
}

configfs_layout()
{
	fails_with "No such device" mkdir "$CONFIG/absent0"
	configure rxe_main0
	diff -u - <(find "$CONFIG" -mindepth 1 -printf '%P %m\n' | sort) <<-END
		rxe_main0 755
		rxe_main0/ports 755
		rxe_main0/ports/1 755
		rxe_main0/ports/1/default_roce_mode 644
		rxe_main0/ports/1/default_roce_tos 644
	END
}

roce_mode()
{
	configure rxe_main0
	holds "$mode" "RoCE v2"
	put "$mode" "RoCE v2"
	put "$mode" $'RoCE v2\n'
	# rxe has only version 2.
	fails_with "Invalid argument" put "$mode" "IB/RoCE v1"
	fails_with "Invalid argument" put "$mode" "RoCE v3"
	holds "$mode" "RoCE v2"
}

roce_tos()
{
	local text

	configure rxe_main0
	holds "$tos" 0
	for text in 255 0x20 010 $'7\n'; do
		put "$tos" "$text"
		holds "$tos" $((text))
	done
	fails_with "out of range" put "$tos" 256
	fails_with "Invalid argument" put "$tos" -1
	fails_with "Invalid argument" put "$tos" high
	run_deferred
	configure rxe_main0
	holds "$tos" 7
}

configfs_outlives_device()
{
	add_rdma_device rxe spare0
	configure rxe_spare0
	holds "$tos" 0
	put "$tos" 8
	rdma link delete rxe_spare0
	fails_with "No such device" cat "$tos"
	fails_with "No such device" put "$tos" 8
	add_rdma_device rxe spare0
	holds "$tos" 0
}

set_default_tos()
{
	local depth=${#deferred[@]}

	configure rxe_main0
	put "$tos" "$1"
	run_deferred "$depth"
}

counter_files()
{
	local group counter

	cd /sys/class/infiniband/rxe_main0/ports/1
	for group in "${COUNTER_GROUPS[@]}"; do
		for counter in "${COUNTERS[@]}"; do
			holds "$group/$counter" 0
			echo "$group/$counter 444"
		done
	done >"$CASE_DIR/expected"
	stat -c '%n %a' cm_*/* | diff -u "$CASE_DIR/expected" -
}

iwarp_port()
{
	[ -e /sys/class/infiniband/siw_main0/ports/1/state ]
	refute compgen -G '/sys/class/infiniband/siw_main0/ports/1/cm_*'
	configure siw_main0
	holds "$mode" "IB/RoCE v1"
	fails_with "Invalid argument" put "$mode" "RoCE v2"
}

sysctl_files()
{
	local files=(iw_cm/default_backlog rdma_ucm/max_backlog)

	cd /proc/sys/net
	[ "$MODULES" != ours ] || files+=(rdma_ucm/max_user_{events,ids})
	expect_eq "the sysctls" "$(stat -c '%n %a' iw_cm/* rdma_ucm/*)" \
		"$(printf '%s 644\n' "${files[@]}")"
	holds iw_cm/default_backlog 256
	holds rdma_ucm/max_backlog 1024
	set_sysctl net/iw_cm/default_backlog 7
	holds iw_cm/default_backlog 7
	fails_with "Invalid argument" put iw_cm/default_backlog many
	fails_with "Invalid argument" put rdma_ucm/max_backlog many
	ip netns exec "$PEERS" test ! -e /proc/sys/net/iw_cm -a ! -e /proc/sys/net/rdma_ucm
}

# listens_with MAX_BACKLOG DEFAULT_BACKLOG EXPECTED
# rdma_server asks for the largest backlog, which siw passes on to its TCP socket.
listens_with()
{
	local backlog

	set_sysctl net/rdma_ucm/max_backlog "$1"
	set_sysctl net/iw_cm/default_backlog "$2"
	spawn rdma_server -s "$MAIN_ADDR" -p 7000
	wait_for 20 tcp_listens 7000
	read -r _ _ backlog _ <"$CASE_DIR/socket"
	expect_eq "the socket's backlog" "$backlog" "$3"
}

tcp_listens()
{
	ss -Hltn sport = "$1" >"$CASE_DIR/socket" && [ -s "$CASE_DIR/socket" ]
}

device_file()
{
	local class=/sys/class/misc/rdma_cm

	expect_eq "the device file" "$(stat -c '%F %a %Hr:%Lr' /dev/infiniband/rdma_cm)" \
		"character special file 666 $(<"$class/dev")"
	holds "$class/abi_version" 4
	expect_eq "the mode of abi_version" "$(stat -c %a "$class/abi_version")" 444
}

aliases()
{
	expect_eq "rdma-client-rdma_cm" "$(modprobe -R rdma-client-rdma_cm)" rdma_ucm
	expect_eq "rdma-netlink-subsys-2" "$(modprobe -R rdma-netlink-subsys-2)" iw_cm
}

userspace_loads_modules()
{
	unload_modules
	spawn rping -s -a "$MAIN_ADDR" -p 7001 -C 1
	wait_listener 7001
	rping -c -a "$MAIN_ADDR" -p 7001 -C 1 -V
	wait $!
	load_modules
}

# The stock modules have no such events.
run_reasons()
{
	local depth=${#deferred[@]}

	[ "$MODULES" = ours ] || return 0
	trace_failures
	run_suite failure_reasons
	run_deferred "$depth"
}

begin_test
use_configfs

topo_suites rxe
run_case "the device file and its ABI version" device_file
run_case "the module aliases" aliases
run_case "the sysctls' names and defaults" sysctl_files
run_case "the counters' names" counter_files
run_case "the configfs files' names" configfs_layout
run_case "default_roce_mode" roce_mode
run_case "default_roce_tos, which survives rmdir" roce_tos
run_case "a configfs folder outlives its device, but its values do not" configfs_outlives_device
set_default_tos 0x48
run_suite counters_and_tos
run_reasons
run_case "a program's first call loads the modules" userspace_loads_modules
topo_clear

topo_suites siw
run_case "an iWARP port has no counters and no RoCE v2" iwarp_port
run_case "max_backlog limits a program's backlog" listens_with 200 300 200
run_case "default_backlog stands in for a backlog of 0" listens_with 0 300 300
run_reasons
end_test
