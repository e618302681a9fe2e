# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034,SC2153 # variables are shared with the tests and with lib.sh
#
# Simulated InfiniBand and RoCE: hcasim, OpenSM and IPoIB. Source lib.sh first.
#
#	topo_ib			# two HCAs, a switch, OpenSM and IPoIB
#	fault lost drop class=$CLASS_CM attribute=0x10 count=1
#	spawn rping -s -a "$PEER4" -C 1
#	...
#	expect_eq "REQs lost" "$(fault_hits lost)" 1
#
# What a function makes lasts until the end of the case or test that called it,
# unless it says otherwise. A PORT is HCA/NUMBER, or only HCA for its first.

readonly HCASIM=/sys/kernel/config/hcasim
readonly FABRIC_DIR=/run/hcasim
readonly SWITCH=sw0
# The HCA that OpenSM runs on. It has no other job, so any other may come and go.
readonly SM_HCA=sm
readonly CLASS_SA=3 CLASS_CM=7
declare -rA SA_ATTRIBUTE=([class_port_info]=0x01 [path]=0x35 [mcmember]=0x38)

load_hcasim()
{
	[ ! -d $HCASIM ] || return 0
	modprobe -a hcasim ib_umad ib_uverbs
	[ -d $HCASIM ] || mount -t configfs configfs ${HCASIM%/*}
	mkdir -p $FABRIC_DIR
}

# make_folder DIR [FILE=VALUE]...
make_folder()
{
	local setting

	mkdir "$1"
	defer remove_folder "$1"
	for setting in "${@:2}"; do
		echo "${setting#*=}" >"$1/${setting%%=*}"
	done
}

remove_folder()
{
	[ ! -d "$1" ] || rmdir "$1"
}

# split_port PORT
# Set hca and num, which the caller has made local.
split_port()
{
	hca=${1%/*} num=1
	[[ $1 != */* ]] || num=${1#*/}
}

# HCAs and ports

# hca_add NAME [FILE=VALUE]...
# Make an HCA, write its files in configfs, and turn it on.
hca_add()
{
	load_hcasim
	make_folder "$HCASIM/hcas/$1" "${@:2}" enable=1
	defer hca_retire "$1"
}

# Ids are listed by device, so this is the last chance to see a leaked one.
hca_retire()
{
	[ -e "/sys/class/infiniband/$1" ] || return 0
	eventually 10 has_no_ids_on "$1" || { cm_ids link "$1"; return 1; }
}

# hca_off NAME
# Remove the device, under whatever uses it. Its cables stay in place.
hca_off()
{
	echo 0 >"$HCASIM/hcas/$1/enable"
}

# hca_on NAME
# Bring it back, as after a reset. Then wait_active, and ipoib_up again.
hca_on()
{
	echo 1 >"$HCASIM/hcas/$1/enable"
}

# port_attribute PORT FILE
# Print a file of the port in sysfs: lid, state, gids/0, pkeys/1...
port_attribute()
{
	local hca num

	split_port "$1"
	echo "$(<"/sys/class/infiniband/$hca/ports/$num/$2")"
}

# port_lid PORT
# In decimal.
port_lid()
{
	echo $(($(port_attribute "$1" lid)))
}

# port_gid PORT
port_gid()
{
	port_attribute "$1" gids/0
}

# port_guid PORT
# As OpenSM's files spell it. The HCA may be off.
port_guid()
{
	local hca num

	split_port "$1"
	printf '0x%016x\n' $(($(<"$HCASIM/hcas/$hca/guid") + num))
}

# port_is STATE PORT...
# STATE is DOWN, INIT or ACTIVE.
port_is()
{
	local hca num port

	for port in "${@:2}"; do
		split_port "$port"
		[[ $(<"/sys/class/infiniband/$hca/ports/$num/state") == *": $1" ]] || return 1
	done
}

# wait_active PORT...
wait_active()
{
	wait_for 30 port_is ACTIVE "$@"
}

# port_write PORT FILE VALUE
port_write()
{
	local hca num

	split_port "$1"
	echo "$3" >"$HCASIM/hcas/$hca/$num/$2"
}

# port_counter PORT NAME
# Packets sent, received, or discarded for a reason such as bad_pkey.
port_counter()
{
	local hca num name value

	split_port "$1"
	while read -r name value; do
		[ "$name" != "$2" ] || { echo "$value"; return; }
	done <"$HCASIM/hcas/$hca/$num/counters"
	fail "a port has no counter '$2'"
}

# The InfiniBand fabric

# fabric_cable [HCAS [PORTS]]
# A switch with hca0, hca1... (2 by default) of 1 or 2 ports, and $SM_HCA. There
# is no manager yet: a test may now write a partition file with port_guid.
fabric_cable()
{
	local index num cables socket=0

	load_hcasim
	make_folder $HCASIM/switches/$SWITCH
	# OpenSM goes last: with no SA, leaving a multicast group takes a device 15 s.
	make_folder $HCASIM/hcas/$SM_HCA
	defer hca_retire $SM_HCA
	rm -rf $FABRIC_DIR/opensm
	defer sm_stop
	FABRIC_PORTS=()
	for ((index = 0; index < ${1:-2}; index++)); do
		cables=()
		for ((num = 1; num <= ${2:-1}; num++)); do
			cables+=("$num/cable=$SWITCH/$((++socket))")
			FABRIC_PORTS+=("hca$index/$num")
			echo $socket >"$FABRIC_DIR/socket.hca$index.$num"
		done
		hca_add "hca$index" "ports=${2:-1}" "${cables[@]}"
	done
	echo $((++socket)) >$FABRIC_DIR/socket.$SM_HCA.1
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

# socket_of PORT
socket_of()
{
	local hca num

	split_port "$1"
	echo "$(<"$FABRIC_DIR/socket.$hca.$num")"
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
	port_write "$1" cable "$SWITCH/$(socket_of "$1")"
}

# switch_counter PORT packets_in|bytes_in|packets_out|bytes_out
# Of the switch's port that PORT is cabled to; "in" is what PORT has sent.
switch_counter()
{
	awk -v socket="$(socket_of "$1")" -v name="$2" '
		NR == 1 { for (i = 2; i <= NF; i++) if ($i == name) column = i }
		$1 == socket && column { print $column }
		END { exit !column }' $HCASIM/switches/$SWITCH/counters
}

# OpenSM. It outlives the case that starts it, and ends with the fabric.

sm_is_up()
{
	[[ $(<$FABRIC_DIR/opensm/log) == *"SUBNET UP"* ]]
}

# sm_start [SETTING]...
# Start OpenSM and wait for its first sweep. A setting is a line of opensm.conf:
# "lmc 2", "partition_config_file FILE", or "subnet_timeout 12" for an RC that
# gives up in half a second and not in 17. The log is $FABRIC_DIR/opensm/log.
sm_start()
{
	local dir=$FABRIC_DIR/opensm

	[ ! -e $dir/pid ] || fail "OpenSM runs already"
	mkdir -p $dir
	: >$dir/log
	echo "Default=0x7fff, ipoib: ALL=full;" >$dir/partitions
	printf '%s\n' "guid $(port_guid $SM_HCA)" "log_file $dir/log" "force_log_flush TRUE" \
		"dump_files_dir $dir" "partition_config_file $dir/partitions" \
		"transaction_timeout 1000" "$@" >$dir/conf
	(
		OSM_CACHE_DIR=$dir setsid opensm --config $dir/conf </dev/null &>$dir/output &
		echo $! >$dir/pid
	)
	eventually 30 sm_is_up || fail "OpenSM did not finish: $(tail -n 30 $dir/output $dir/log)"
}

# sm_signal SIGNAL
# HUP has it read the partition file and sweep; STOP and CONT make the SA silent.
sm_signal()
{
	kill -"$1" "$(<$FABRIC_DIR/opensm/pid)"
}

# End it as a crash would: the ports stay ACTIVE, and nobody answers for the SA.
sm_stop()
{
	local file=$FABRIC_DIR/opensm/pid

	[ -e $file ] || return 0
	sm_signal KILL
	wait_for 20 has_ended "$(<$file)"
	rm $file
}

# sm_restart [SETTING]...
# LIDs stay. Ports get CLIENT_REREGISTER, since multicast groups are forgotten.
sm_restart()
{
	sm_stop
	sm_start "$@"
}

# sm_set_lid PORT LID [SETTING]...
# Restart OpenSM with another LID on record for the port.
sm_set_lid()
{
	local guid lmc file=$FABRIC_DIR/opensm/guid2lid

	guid=$(port_guid "$1")
	lmc=$(port_attribute "$1" lid_mask_count)
	wait_for 20 grep -q "^$guid " $file
	sm_stop
	sed -i "s/^$guid .*/$(printf '%s 0x%04x 0x%04x' "$guid" "$2" $(($2 + (1 << lmc) - 1)))/" $file
	sm_start "${@:3}"
	expect_eq "the LID of $1" "$(port_lid "$1")" $(($2))
}

# port_set_lid PORT LID
# The same at once, in the port and the switch only. The SA goes on giving the
# old LID, and OpenSM's next full sweep puts that back.
port_set_lid()
{
	port_write "$1" lid "$2"
}

# Namespaces and interfaces

# add_namespace NAME
add_namespace()
{
	ip netns add "$1"
	defer ip netns delete "$1"
	ip -n "$1" link set lo up
}

# in_namespace NAME COMMAND...
# An empty NAME is the initial namespace. Unlike "ip netns exec" it keeps /sys.
in_namespace()
{
	${1:+nsenter "--net=/run/netns/$1"} "${@:2}"
}

has_carrier()
{
	[[ $(ip ${2:+-n "$2"} -brief link show "$1") == *LOWER_UP* ]]
}

# configure_netdev NETDEV IPV4 IPV6 [NAMESPACE]
# Move an interface there, and bring it up with a /24 and a /64.
configure_netdev()
{
	[ -z "${4-}" ] || ip link set "$1" netns "$4"
	in_namespace "${4-}" sysctl -qw "net/ipv6/conf/$1/accept_dad=0"
	ip ${4:+-n "$4"} -batch - <<-END
		address add $2/24 dev $1
		address add $3/64 dev $1 nodad
		link set $1 up
	END
}

# ipoib_netdev PORT
# Print the name of the port's own interface, while it is in this namespace.
ipoib_netdev()
{
	local hca num dir

	split_port "$1"
	for dir in "/sys/class/infiniband/$hca/device/net"/*; do
		[[ -e $dir && ! -e $dir/parent && $(<"$dir/dev_port") == $((num - 1)) ]] || continue
		echo "${dir##*/}"
		return
	done
	fail "$1 has no IPoIB interface"
}

# ipoib_up PORT IPV4 IPV6 [NAMESPACE]
# Name the port's interface HCA_NUMBER, as in hca0_1, give it these addresses,
# and wait until it has joined its broadcast group. It lasts as long as the device.
ipoib_up()
{
	local hca num

	split_port "$1"
	modprobe ib_ipoib
	ip link set "$(ipoib_netdev "$1")" name "${hca}_$num"
	configure_netdev "${hca}_$num" "${@:2}"
	wait_for 30 has_carrier "${hca}_$num" "${4-}"
}

# ipoib_child PORT P_KEY IPV4 IPV6 [NAMESPACE]
# The same for a partition, as in hca0_1.8001. The port's own interface must be
# in this namespace, and be up.
ipoib_child()
{
	local hca num name

	split_port "$1"
	printf -v name '%s_%d.%04x' "$hca" "$num" $(($2 | 0x8000))
	ip link add link "$(ipoib_netdev "$1")" name "$name" type ipoib pkey $(($2 | 0x8000))
	defer ip ${5:+-n "$5"} link delete "$name"
	configure_netdev "$name" "${@:3}"
	wait_for 30 has_carrier "$name" "${5-}"
}

# ipoib_mode NETDEV datagram|connected [NAMESPACE]
ipoib_mode()
{
	ip ${3:+-n "$3"} link set "$1" type ipoib mode "$2"
}

# roce_add NAME NETDEV v1|v2|both [GIDS [NAMESPACE]]
# An HCA with one RoCE port, whose table has 64 slots unless GIDS says otherwise.
roce_add()
{
	load_hcasim
	make_folder "$HCASIM/hcas/$1" "1/type=$3" "1/gids=${4:-64}"
	echo "$2" | in_namespace "${5-}" tee "$HCASIM/hcas/$1/1/netdev" >/dev/null
	hca_on "$1"
	defer hca_retire "$1"
}

# gid_of ADDRESS
# An IPv4 or IPv6 address as sysfs spells a GID.
gid_of()
{
	local head tail=() group groups=()

	if [[ $1 != *:* ]]; then
		IFS=. read -ra groups <<<"$1"
		printf '0000:0000:0000:0000:0000:ffff:%02x%02x:%02x%02x\n' "${groups[@]}"
		return
	fi
	IFS=: read -ra head <<<"${1%::*}"
	[[ $1 != *::* ]] || IFS=: read -ra tail <<<"${1#*::}"
	while [ $((${#head[@]} + ${#tail[@]})) -lt 8 ]; do
		head+=(0)
	done
	for group in "${head[@]}" "${tail[@]}"; do
		groups+=($((16#$group)))
	done
	printf '%04x:%04x:%04x:%04x:%04x:%04x:%04x:%04x\n' "${groups[@]}"
}

# has_gid PORT ADDRESS
# ib_core adds a new address to the table a little later.
has_gid()
{
	local hca num

	split_port "$1"
	grep -rqsx "$(gid_of "$2")" "/sys/class/infiniband/$hca/ports/$num/gids"
}

# roce_default_mode HCA v1|v2
# The version of the connections that rdma_cm begins there.
roce_default_mode()
{
	local dir=${HCASIM%/*}/rdma_cm/$1

	[ -d "$dir" ] || make_folder "$dir"
	if [ "$2" = v1 ]; then echo "IB/RoCE v1"; else echo "RoCE v2"; fi \
		>"$dir/ports/1/default_roce_mode"
}

# Topologies. They set the variables of topology.sh, with hca0 at this end and hca1
# at the other. With a NAMESPACE the other end's interface is there, and
# "${AT_PEER[@]}" COMMAND runs a command beside it. Without one, policy routing
# keeps the two ends from taking the loopback interface.

# begin_simulated NETDEV PEER_NETDEV [NAMESPACE]
begin_simulated()
{
	load_hcasim
	begin_topology hcasim "$1" "$2" 1 2
	RDMA_DEV=hca0 PEER_RDMA_DEV=hca1 PEER_NAMESPACE=${3-} AT_PEER=()
	[ -n "$PEER_NAMESPACE" ] || return 0
	add_namespace "$PEER_NAMESPACE"
	AT_PEER=(nsenter "--net=/run/netns/$PEER_NAMESPACE")
}

join_ends()
{
	local netdev

	if [ -z "$PEER_NAMESPACE" ]; then
		for netdev in "$NETDEV" "$PEER_NETDEV"; do
			echo 1 >"/proc/sys/net/ipv4/conf/$netdev/accept_local"
			echo 0 >"/proc/sys/net/ipv4/conf/$netdev/rp_filter"
		done
		cross_veth -4 "$ADDR4" "$PEER4"
		cross_veth -6 "$ADDR6" "$PEER6"
	fi
	greet_peer
}

# topo_ipoib [NAMESPACE]
# IPoIB on a fabric that is up already, such as one with more ports or partitions.
topo_ipoib()
{
	begin_simulated hca0_1 hca1_1 "${1-}"
	ipoib_up hca0 "$ADDR4" "$ADDR6"
	ipoib_up hca1 "$PEER4" "$PEER6" "$PEER_NAMESPACE"
	join_ends
}

# topo_ib [NAMESPACE [SETTING]...]
topo_ib()
{
	# shellcheck disable=SC2154 # it is process.sh's
	local depth=${#deferred[@]}

	fabric_up 2 1 "${@:2}"
	topo_ipoib "${1-}"
	topology_depth=$depth
}

# topo_roce TYPE [PEER_TYPE [NAMESPACE]]
# Two RoCE HCAs on a veth pair. A type is v1, v2 or both.
topo_roce()
{
	begin_simulated cm0 cm1 "${3-}"
	add_netdev cm0 type veth peer name cm1
	configure_netdev cm0 "$ADDR4" "$ADDR6"
	configure_netdev cm1 "$PEER4" "$PEER6" "$PEER_NAMESPACE"
	roce_add hca0 cm0 "$1"
	roce_add hca1 cm1 "${2:-$1}" "" "$PEER_NAMESPACE"
	join_ends
	wait_active hca0 hca1
}

# Faults

# fault NAME ACTION [FILE=VALUE]...
# Act on MADs as they arrive at any HCA, on InfiniBand and RoCE alike.
#
#	ACTION	drop, duplicate, delay (by delay_ms=N), count (and do nothing), or
#		reorder (hold until a later MAD of that class has reached that port)
#	which	class=, attribute=, method=, slid=, dlid=, hca= (the receiver);
#		opcode= chooses among all packets, not only MADs
#	when	skip=N passes over the first N; count=N ends after N
fault()
{
	make_folder "$HCASIM/faults/$1" "${@:3}" "action=$2"
}

# fault_cm NAME ACTION MESSAGE [FILE=VALUE]...
# MESSAGE is a key of CM_ATTRIBUTE: req, rep, rtu...
fault_cm()
{
	fault "$1" "$2" class=$CLASS_CM "attribute=${CM_ATTRIBUTE[$3]}" "${@:4}"
}

# fault_sa NAME ACTION RECORD [FILE=VALUE]...
# For the queries that reach the SA. RECORD is a key of SA_ATTRIBUTE: path, mcmember.
fault_sa()
{
	fault "$1" "$2" class=$CLASS_SA "attribute=${SA_ATTRIBUTE[$3]}" hca=$SM_HCA "${@:4}"
}

# fault_hits NAME
fault_hits()
{
	echo "$(<"$HCASIM/faults/$1/hits")"
}

# fault_has_hit NAME [TIMES]
fault_has_hit()
{
	[ "$(<"$HCASIM/faults/$1/hits")" -ge "${2:-1}" ]
}

# fault_clear NAME
# What it holds arrives now.
fault_clear()
{
	rmdir "$HCASIM/faults/$1"
}

# inject PORT SLID HEX [P_KEY]
# Make a MAD arrive from QP 1 at SLID. HEX may have spaces; zeros fill it up.
inject()
{
	port_write "$1" inject "$2 ${4:-0xffff} $3"
}

# The capture of InfiniBand packets. For RoCE, see capture_start.

# fabric_capture_start [gmps|all]
# Record packets as they are sent; by default only those for QP 1: CM and SA.
fabric_capture_start()
{
	echo "${1:-gmps}" >$HCASIM/capture
	defer fabric_capture_off
}

fabric_capture_off()
{
	echo off >$HCASIM/capture
}

# fabric_capture_stop FILE
fabric_capture_stop()
{
	fabric_capture_off
	cat $HCASIM/pcap >"$1"
}
