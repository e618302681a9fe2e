# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Capturing and losing packets, on topo_veth or topo_cable.

readonly ROCE_PORT=4791
declare -rA CM_ATTRIBUTE=([req]=0x10 [mra]=0x11 [rej]=0x12 [rep]=0x13 [rtu]=0x14
			  [dreq]=0x15 [drep]=0x16 [sidr_req]=0x17 [sidr_rep]=0x18)

# capture_start FILE [FILTER]
# Start tcpdump on $NETDEV, in the namespace $CAPTURE_IN if that is set.
capture_start()
{
	capture_file=$1
	# Given a file name, tcpdump would chown it, which a shared folder may refuse.
	spawn ${CAPTURE_IN:+nsenter "--net=/run/netns/$CAPTURE_IN"} \
		tcpdump -Z root -U --immediate-mode -n -s 2048 -i "$NETDEV" -w - \
		${2:+"($2) or udp port 9"} >"$1" 2>"$1.log"
	capture_pid=$!
	eventually 20 grep -q "listening on" "$1.log" || fail "$(<"$1.log")"
}

capture_has_end()
{
	echo "$1" >"/dev/udp/$PEER4/9"
	grep -qF "$1" "$capture_file"
}

# tcpdump loses the packets that it has not yet read when it is stopped. So send a marker
# packet, and wait until the file has it.
capture_stop()
{
	wait_for 20 capture_has_end "end of capture $GUEST.$capture_pid"
	stop "$capture_pid" TERM
}

# drop MATCH...
# Drop arriving RoCE packets that match an nftables expression. A drop on the
# way out would fail the send, after which rxe stops QP 1.
drop()
{
	nft -f - <<-END
		add table inet rdma_cm_test
		add chain inet rdma_cm_test loss { type filter hook input priority 0; }
		add rule inet rdma_cm_test loss udp dport $ROCE_PORT $* counter drop
	END
	defer drop_clear
}

drop_clear()
{
	nft "add table inet rdma_cm_test; delete table inet rdma_cm_test"
}

# drop_all MESSAGE
# MESSAGE is a key of CM_ATTRIBUTE.
drop_all()
{
	# Match a UD Send to QP 1. The MAD's attribute id follows UDP, BTH, DETH and 16 more
	# bytes. Only its low byte is compared, which is the same in an early copy.
	drop "@th,64,8 0x64 @th,104,24 1 @th,360,8 ${CM_ATTRIBUTE[$1]}" "${@:2}"
}

# drop_first MESSAGE
drop_first()
{
	drop_all "$1" numgen inc mod 1000000 0
}

# drop_percent N
drop_percent()
{
	drop "numgen random mod 100 < $1"
}

count_dropped()
{
	nft list table inet rdma_cm_test |
		awk '{ for (i = 1; i < NF; i++) if ($i == "packets") n += $(i + 1) }
		     END { print n + 0 }'
}

# judge GROUP/PROGRAM ARGUMENT...
# Run a check_*.py or compare_*.py that reads only files in $RESULTS or $SYNC_DIR. In a guest
# the host runs it, at full speed.
judge()
{
	local job=${JUDGE_DIR-}/judge-$GUEST-$BASHPID-${EPOCHREALTIME/./}

	if [ -z "${JUDGE_DIR-}" ]; then
		"$SELFTESTS/$1" "${@:2}"
		return
	fi
	printf '%s\n' "$MODULES" "$@" >"$job.new"
	mv "$job.new" "$job.request"
	until [ -s "$job.status" ]; do
		pause 0.2
	done
	cat "$job.output"
	[ "$(<"$job.status")" = 0 ]
}
