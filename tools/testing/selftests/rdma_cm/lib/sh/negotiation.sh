# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # the constants are for the tests
# Unequal MTUs and a server's type of service. Source lib.sh first.
#
# needs: tcpdump tshark python3

readonly SERVER_TOS=0x68
# rping reads and writes this much, which is several packets at any MTU.
readonly LARGE=20000

# set_mtu NETDEV MTU
set_mtu()
{
	defer ip link set "$1" mtu "$(<"/sys/class/net/$1/mtu")"
	ip link set "$1" mtu "$2"
}

write_default_tos()
{
	local dir=$CONFIGFS/rdma_cm/$1

	[ -d "$dir" ] || { mkdir "$dir"; defer rmdir "$dir"; }
	echo "$2" >"$dir/ports/1/default_roce_tos"
}

# set_default_tos DEVICE TOS
set_default_tos()
{
	write_default_tos "$1" "$2"
	defer write_default_tos "$1" 0
}

marked_cases=()

# capture_connection FILE COMMAND...
capture_connection()
{
	on_guest 0 capture_start "$1"
	! is_pair || barrier
	"${@:2}"
	# The last messages leave when the ids are destroyed.
	wait_for 10 has_no_ids_on "$RDMA_DEV"
	on_guest 0 capture_stop
}

# marked_case NAME SERVER_TOS CLIENT_TOS COMMAND...
# A case whose command makes a connection. judge_marks will expect these types of service.
marked_case()
{
	# shellcheck disable=SC2154 # it is cases.sh's
	local file=$log_dir/marks${#marked_cases[@]}.pcap

	run_case "$1: data flows" capture_connection "$file" "${@:4}"
	marked_cases+=("$2,$3,$file,$1")
}

judge_marks()
{
	if [ "$GUEST" = 0 ]; then
		run_tap tshark judge network/check_marks.py "${marked_cases[@]}"
	else
		run_case tshark true
	fi
}
