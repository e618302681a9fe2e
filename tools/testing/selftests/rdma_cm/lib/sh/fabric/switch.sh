# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The InfiniBand switch, its cables and what crosses them.

readonly SWITCH=sw0
# The HCA that OpenSM runs on. It has no other job, so any other may come and go.
readonly SM_HCA=sm

# fabric_cable [HCAS [PORTS]]
# A switch with hca0, hca1... (2 by default) of 1 or 2 ports, and $SM_HCA. There
# is no manager yet: a test may now write a partition file with port_guid.
fabric_cable()
{
	local index num cables switch_port=0

	load_hcasim
	make_folder "$HCASIM/switches/$SWITCH"
	# OpenSM goes last: with no SA, leaving a multicast group takes a device 15 s.
	make_folder "$HCASIM/hcas/$SM_HCA"
	defer hca_expect_no_ids $SM_HCA
	rm -rf "$FABRIC_DIR/opensm"
	defer sm_stop
	FABRIC_PORTS=()
	for ((index = 0; index < ${1:-2}; index++)); do
		cables=()
		for ((num = 1; num <= ${2:-1}; num++)); do
			cables+=("$num/cable=$SWITCH/$((++switch_port))")
			FABRIC_PORTS+=("hca$index/$num")
			echo $switch_port >"$FABRIC_DIR/switch_port.hca$index.$num"
		done
		hca_add "hca$index" "ports=${2:-1}" "${cables[@]}"
	done
	echo $((++switch_port)) >"$FABRIC_DIR/switch_port.$SM_HCA.1"
	cable_plug $SM_HCA
	hca_on $SM_HCA
}

# fabric_up [HCAS [PORTS [SETTING]...]]
# fabric_cable and sm_start. All of $FABRIC_PORTS are then ACTIVE.
fabric_up()
{
	fabric_cable "${1-}" "${2-}"
	sm_start "${@:3}"
	wait_active "${FABRIC_PORTS[@]}"
}

# switch_add NAME PORTS
switch_add()
{
	load_hcasim
	make_folder "$HCASIM/switches/$1" "ports=$2"
}

# switch_link SWITCH/PORT [SWITCH/PORT]
# Join two switches by a cable or, without the second, pull that cable.
switch_link()
{
	echo "${1#*/} ${2-}" >"$HCASIM/switches/${1%/*}/links"
}

# switch_port_of PORT
switch_port_of()
{
	local hca num

	split_port "$1"
	echo "$(<"$FABRIC_DIR/switch_port.$hca.$num")"
}

# cable_pull PORT
# It stays out until cable_plug.
cable_pull()
{
	port_write "$1" cable ""
}

# cable_plug PORT
# The switch tells OpenSM, which activates the port: see wait_active.
cable_plug()
{
	port_write "$1" cable "$SWITCH/$(switch_port_of "$1")"
}

# switch_counter PORT packets_in|bytes_in|packets_out|bytes_out
# Print a counter of the switch port that PORT is cabled to; "in" is what PORT has sent.
switch_counter()
{
	awk -v switch_port="$(switch_port_of "$1")" -v name="$2" '
		NR == 1 { for (i = 2; i <= NF; i++) if ($i == name) column = i }
		$1 == switch_port && column { print $column }
		END { exit !column }' "$HCASIM/switches/$SWITCH/counters"
}

# The capture of InfiniBand packets. For RoCE, see capture_start.

# fabric_capture_start [gmps|all]
# Record packets as they are sent; by default only those for QP 1: CM and SA.
fabric_capture_start()
{
	echo "${1:-gmps}" >"$HCASIM/capture"
	defer fabric_capture_off
}

fabric_capture_off()
{
	echo off >"$HCASIM/capture"
}

# fabric_capture_stop FILE
fabric_capture_stop()
{
	fabric_capture_off
	cat "$HCASIM/pcap" >"$1"
}
