# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # the matches are for the tests
# Watching ib_cm's channels, and setting its parameters. Source lib.sh first.

# nftables matches for RoCE v2. A MAD follows the 28 bytes of UDP, BTH and DETH.
readonly TO_QP1="@th,64,8 0x64 @th,104,24 1" BUNDLE="@th,64,8 0x64 @th,104,24 != 1"
readonly HELLO="$TO_QP1 @th,352,16 0xff00"
readonly CHANNEL_HELLO="$HELLO @th,576,32 != 0" CLOSING_HELLO="$HELLO @th,576,32 3"

write_parameter()
{
	echo "$2" >"/sys/module/ib_cm/parameters/$1"
}

# set_parameter NAME VALUE
# Set a parameter of ib_cm, and defer putting its value back.
set_parameter()
{
	defer write_parameter "$1" "$(<"/sys/module/ib_cm/parameters/$1")"
	write_parameter "$1" "$2"
}

# watch_packets NAME input|output MATCH
# Count the RoCE packets that match, until the end of the case.
watch_packets()
{
	nft -f - <<-END
		add table inet watch_$1
		add chain inet watch_$1 watch { type filter hook $2 priority -1; }
		add rule inet watch_$1 watch udp dport $ROCE_PORT $3 counter
	END
	defer nft delete table inet "watch_$1"
}

# count_packets NAME
count_packets()
{
	[[ $(nft list table inet "watch_$1") =~ packets\ ([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

# expect_at_most WHAT ACTUAL LIMIT
expect_at_most()
{
	[ "$2" -le "$3" ] || fail "$1: $2, which is more than $3"
}

# bundle_qps [DEVICE]
# Print the numbers of the kernel's UD QPs, but for IPoIB's. The owner's name is no help: the
# tests' build precompiles the header that supplies it.
bundle_qps()
{
	rdma resource show qp ${1:+link "$1/1"} |
		sed -n '/ib_ipoib/d; s/.* lqpn \([0-9]*\) .*type UD .*comm \[.*/\1/p'
}

has_no_bundle_qp()
{
	local listing

	listing=$(bundle_qps) && [ -z "$listing" ]
}
