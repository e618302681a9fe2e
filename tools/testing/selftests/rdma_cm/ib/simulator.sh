#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# hcasim's InfiniBand fabric, checked with OpenSM, infiniband-diags, tshark and the
# distribution's connection manager.
#
# needs: tshark ibstat
# long guest: --modules stock --timeout 150

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/programs.sh"

readonly SETTINGS=("lmc 1" "subnet_timeout 14" "partition_config_file $FABRIC_DIR/partitions")

# hcasim_verbs.c relies on these partitions.
write_partitions()
{
	cat >$FABRIC_DIR/partitions <<-END
		Default=0x7fff, ipoib: ALL=full;
		BothLimited=0x0010: $(port_guid hca0)=limited, $(port_guid hca1)=limited;
		OneFull=0x0020, ipoib: $(port_guid hca0)=full, $(port_guid hca1)=limited;
	END
}

shows_fabric()
{
	local port lids

	says "^[[:space:]]*Base lid: $(port_lid hca1/2)$" ibstat hca1 2
	grep "State: Active" "$CASE_DIR/output"
	says "^Switch[[:space:]]12 .*\"$SWITCH\"" ibnetdiscover -C hca0
	for port in "${FABRIC_PORTS[@]}"; do
		grep -E \
			"^\[$(switch_port_of "$port")\].*\[${port#*/}\].*\"${port%/*}\" lid $(port_lid "$port") " \
			"$CASE_DIR/output"
	done
	lids=$(port_lid hca0):$(port_lid hca1)
	says "dgid\.+fe80::.*$(port_gid hca1 | sed 's/.*:0*//')$" saquery -C hca0 --src-to-dst "$lids"
	says "^Node Description:\.+$SWITCH$" smpquery -C hca0 -D nodedesc 0,1
	says "^Node Description:\.+hca1$" smpquery -C hca0 nodedesc "${lids#*:}"
	refute grep ERR "$FABRIC_DIR"/opensm/log
}

pings()
{
	wait_for 30 ping -q -c1 -W1 -I "${1:-$ADDR4}" "${2:-$PEER4}"
}

partition_carries_ipoib()
{
	ipoib_child hca0 0x20 198.51.100.1 2001:db8:1::1
	add_namespace far
	ipoib_child hca1 0x20 198.51.100.2 2001:db8:1::2 far
	pings 198.51.100.1 198.51.100.2
}

connects()
{
	port=$((port + 1))
	run_rping "$PEER4" "$@"
}

# Print the stock module's count of the messages that a port has received.
received()
{
	port_attribute "$1" "cm_rx_msgs/$2"
}

# mad ATTRIBUTE TID
# The start of a CM message.
mad()
{
	printf '01070203 00000000 %016x %04x' "$2" "${CM_ATTRIBUTE[$1]}"
}

has_received()
{
	[ "$(received "$1" "$2")" = "$3" ]
}

has_counted()
{
	[ "$(port_counter "$1" "$2")" = "$3" ]
}

# The passive side answers a DREQ for no connection, to whoever seems to have sent it.
injects()
{
	local before

	before=$(received hca0 drep)
	inject hca1 "$(port_lid hca0)" "$(mad dreq 1)"
	wait_for 10 has_received hca0 drep $((before + 1))

	before=$(port_counter hca1 bad_pkey)
	inject hca1 "$(port_lid hca0)" "$(mad dreq 2)" 0x8077
	wait_for 10 has_counted hca1 bad_pkey $((before + 1))
}

# dreqs COUNT
dreqs()
{
	local tid lid

	lid=$(port_lid hca0)
	for ((tid = 1; tid <= $1; tid++)); do
		inject hca1 "$lid" "$(mad dreq "$tid")"
	done
}

# answers COUNT ACTION [FILE=VALUE]...
# Inject four DREQs under that fault. COUNT of them must arrive.
answers()
{
	local before

	before=$(received hca1 dreq)
	fault_cm marker count drep hca=hca1
	fault_cm tested "$2" dreq "${@:3}"
	dreqs 4
	inject hca1 "$(port_lid hca0)" "$(mad drep 0)"
	wait_for 10 fault_has_hit marker
	wait_for 10 has_received hca1 dreq $((before + $1))
	fault_clear marker
	fault_clear tested
}

drops_and_duplicates()
{
	answers 0 drop
	answers 3 drop count=1
	answers 3 drop skip=3
	answers 6 duplicate count=2
	answers 0 drop "slid=$(port_lid hca0)" "dlid=$(port_lid hca1)" method=3 hca=hca1
	answers 4 drop "slid=$(port_lid hca1)"
	answers 4 drop "dlid=$(port_lid hca0)"
	answers 4 drop method=1
	answers 4 drop hca=hca0
}

# A held MAD arrives after the next one of its class, and not before.
reorders()
{
	local before lid

	before=$(received hca1 dreq)
	lid=$(port_lid hca0)
	fault_cm swap reorder dreq count=1
	fault other count class="$CLASS_SA" hca=hca1
	dreqs 1
	inject hca1 "$lid" "01030281"
	wait_for 10 fault_has_hit other
	has_received hca1 dreq "$before"
	expect_eq "MADs held back" "$(fault_hits swap)" 1
	inject hca1 "$lid" "$(mad drep 0)"
	wait_for 10 has_received hca1 dreq $((before + 1))
}

delays_the_sa()
{
	local start=${EPOCHREALTIME/./}

	fault_sa slow delay path delay_ms=700 count=1
	says "dlid" saquery -C hca0 -t 5000 --src-to-dst "$(port_lid hca0):$(port_lid hca1)"
	[ $((${EPOCHREALTIME/./} - start)) -ge 700000 ] || fail "the answer came too soon"
	expect_eq "queries delayed" "$(fault_hits slow)" 1

	fault_sa absent drop path
	refute saquery -C hca0 -t 100 --src-to-dst "$(port_lid hca0):$(port_lid hca1)"
	fault_has_hit absent
}

decodes_capture()
{
	local text

	fabric_capture_start all
	connects
	smpquery -C hca0 -D nodeinfo 0,1
	fabric_capture_stop "$CASE_DIR/pcap"
	tshark -r "$CASE_DIR/pcap" >"$CASE_DIR/text"
	for text in "SubnAdmGet(PathRecord)" "SubnAdmGetResp(PathRecord)" ConnectReply ReadyToUse \
		"LID: $(port_lid hca0) → LID: $(port_lid hca1) " ConnectRequest DisconnectRequest \
		"RC Send Only" "RC RDMA Read Response Only" "RC RDMA Write Only" "RC Acknowledge" \
		"SubnGetResp(NodeInfo)"; do
		grep -m1 -F "$text" "$CASE_DIR/text" || fail "tshark saw no '$text'"
	done
	refute grep -i malformed "$CASE_DIR/text"
}

# watch_events HCA
watch_events()
{
	events=$CASE_DIR/events
	spawn stdbuf -oL ibv_asyncwatch -d "$1" >"$events"
	wait_for 20 grep -q "async event FD" "$events"
}

saw_event()
{
	wait_for 20 grep -q "IBV_EVENT_$1 .*port 1" "$events"
}

replugs()
{
	watch_events hca1
	port_is DOWN hca1
	cable_plug hca1
	saw_event PORT_ACTIVE
	pings
}

changes_lid()
{
	watch_events hca1
	sm_set_lid hca1 40 "${SETTINGS[@]}"
	saw_event LID_CHANGE
	saw_event CLIENT_REREGISTER
	says "^Node Description:\.+hca1$" smpquery -C hca0 nodedesc 41
	connects
}

changes_partitions()
{
	watch_events hca1
	echo "Added=0x0030: $(port_guid hca1)=full;" >>"$FABRIC_DIR"/partitions
	sm_signal HUP
	saw_event PKEY_CHANGE
	grep 0x8030 /sys/class/infiniband/hca1/ports/1/pkeys/*
}

changes_lid_directly()
{
	local old

	old=$(port_lid hca1/2)
	sm_signal STOP
	defer sm_signal CONT
	port_set_lid hca1/2 60
	defer port_set_lid hca1/2 "$old"
	expect_eq "the LID" "$(port_lid hca1/2)" 60
	says "^LocalPort:\.+2$" smpquery -C hca0 portinfo 60
	refute smpquery -C hca0 -t 50 portinfo "$old"
}

# refuses ERROR FILE VALUE
refuses()
{
	local before='' output

	[[ $2 == */inject ]] || before=$(<"$HCASIM/$2")
	! output=$({ echo "$3" >"$HCASIM/$2"; } 2>&1) || fail "$2 took '$3'"
	expect_eq "the error for '$3' in $2" "${output##*: }" "$1"
	[[ $2 == */inject ]] || expect_eq "$2" "$(<"$HCASIM/$2")" "$before"
}

refuses_bad_input()
{
	local invalid="Invalid argument" range="Numerical result out of range"
	local busy="Device or resource busy" medium="Wrong medium type" zeros

	make_folder "$HCASIM"/hcas/spare 2/type=v2
	make_folder "$HCASIM"/faults/spare
	refute mkdir "$HCASIM/hcas/hca%d"
	refute mkdir "$HCASIM/switches/two words"
	refuses "$invalid" capture some
	refuses "$range" hcas/spare/ports 3
	refuses "$range" hcas/spare/guid 0
	refuses "$invalid" hcas/spare/enable yes
	refuses "$invalid" hcas/spare/fail_sends "explode 0 1"
	refuses "$invalid" hcas/spare/fail_sends "refuse 0"
	refuses "$range" hcas/spare/fail_sends "refuse -1 1"
	refuses "$invalid" hcas/spare/1/type v3
	refuses "$range" hcas/spare/2/gids 4097
	refuses "$range" hcas/spare/1/mtu 8192
	refuses "$invalid" hcas/spare/1/mtu 1500
	refuses "$medium" hcas/spare/2/mtu 1024
	refuses "$invalid" hcas/spare/1/cable "$SWITCH"
	refuses "$range" hcas/spare/1/cable "$SWITCH"/13
	refuses "No such device" hcas/spare/1/cable other/1
	refuses "$busy" hcas/spare/1/cable "$SWITCH"/1
	refuses "$medium" hcas/spare/2/cable "$SWITCH"/9
	refuses "$medium" hcas/spare/1/netdev lo
	refuses "No such device or address" hcas/spare/2/netdev lo
	echo 2 >"$HCASIM"/hcas/spare/ports
	refuses "$medium" hcas/spare/2/netdev lo
	refuses "No such device" hcas/spare/2/netdev absent0
	refuses "No such device" hcas/spare/enable 1
	refuses "Network is down" hcas/spare/1/inject "1 0xffff 01"
	refuses "$busy" hcas/hca0/ports 1
	refuses "$busy" hcas/hca0/1/type v1
	refuses "$range" hcas/hca0/1/lid 0xc000
	refuses "$invalid" hcas/hca0/1/lid 71
	refuses "Address already in use" hcas/hca0/1/lid "$(port_lid hca1)"
	refuses "$invalid" hcas/hca0/1/inject "1 0xffff 010"
	refuses "$invalid" hcas/hca0/1/inject "1 0xffff"
	refuses "$invalid" hcas/hca0/1/inject "1,fe80:1 0xffff 01"
	refuses "$range" hcas/hca0/1/inject "65536 0xffff 01"
	printf -v zeros %0514d 0
	refuses "Message too long" hcas/hca0/1/inject "1 0xffff $zeros"
	refuses "$invalid" faults/spare/action explode
	refuses "$range" faults/spare/class 256
	refuses "$range" faults/spare/count -1
	refuses "$invalid" faults/spare/delay_ms any
}

has_carried()
{
	[ "$(switch_counter hca1 packets_in)" -gt "$1" ]
}

removes_busy_hca()
{
	local client packets

	packets=$(switch_counter hca1 packets_in)
	port=$((port + 1))
	serve rping -s -a "$PEER4" -p "$port"
	spawn rping -c -a "$PEER4" -p "$port"
	client=$!
	wait_for 20 has_carried $((packets + 100))
	fault_cm held delay drep delay_ms=60000
	inject hca1 "$(port_lid hca0)" "$(mad drep 0)"
	wait_for 10 fault_has_hit held
	hca_off hca1
	test ! -e /sys/class/infiniband/hca1
	stop "$server"
	stop "$client"

	hca_on hca1
	wait_active hca1/1 hca1/2
	expect_eq "the LID of the same HCA" "$(port_lid hca1)" 40
}

begin_test
fabric_cable 2 2
write_partitions
sm_start "${SETTINGS[@]}"
wait_active "${FABRIC_PORTS[@]}"
run_case "ibstat, ibnetdiscover, saquery and smpquery show the fabric" shows_fabric
topo_ipoib
run_case "rping" connects
run_case "rping with QPs that librdmacm does not know" connects -q
run_case "tshark decodes the capture" decodes_capture
run_case "IPoIB in a partition" partition_carries_ipoib
run_case "an injected MAD is answered" injects
run_case "faults drop and duplicate the MADs that they name" drops_and_duplicates
run_case "a fault reorders MADs" reorders
run_case "faults delay and drop SA queries" delays_the_sa
run_case "bad input is refused" refuses_bad_input
run_tap verbs hcasim_verbs
run_case "OpenSM activates a port that is plugged in again" replugs
run_case "a new LID without OpenSM" changes_lid_directly
run_case "a new partition" changes_partitions
run_case "a new LID from OpenSM" changes_lid
run_case "an HCA is removed under traffic, and comes back" removes_busy_hca
end_test
