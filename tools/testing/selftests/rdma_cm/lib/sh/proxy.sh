# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# shellcheck disable=SC2034 # the variables are for the tests
# The programs of tools/examples/ in three guests on rxe.
#
# needs: proxy proxy_client proxy_device

readonly CLIENT=0 PROXY=1 DEVICE=2
readonly PROXY4=192.0.2.2 DEVICE4=192.0.2.3 DEVICE6=2001:db8::3 PROXY6=2001:db8::2
readonly PROXY_PORT=7000

device_listens()
{
	[ -n "$(ss -Hltn sport 7471)" ]
}

# start_proxy_programs rc|uc DEVICE_ADDRESS [PROXY_ADDRESS]
# Start this guest's program, as $program.
start_proxy_programs()
{
	if [ "$GUEST" = $DEVICE ]; then
		spawn proxy_device
		wait_for 20 device_listens
	elif [ "$GUEST" = $PROXY ]; then
		spawn proxy "$1" "$2" $PROXY_PORT
		program=$!
		wait_listener $PROXY_PORT
	fi
	barrier
	[ "$GUEST" = $CLIENT ] || return 0
	coproc proxy_client "$1" "$2" $PROXY_PORT "${@:3}"
	program=$COPROC_PID
	defer stop "$program"
	exec {from_client}<&"${COPROC[0]}"
	expect_client_line connected
}

# expect_client_line PATTERN
expect_client_line()
{
	local line

	read -r -t 20 -u "$from_client" line || fail "the client did not say '$1'"
	echo "$line"
	[[ $line == *"$1"* ]]
}

# exchange TEXT
# The client sends the device a checked message.
exchange()
{
	if [ "$GUEST" = $CLIENT ]; then
		echo "$1" >&"${COPROC[1]}"
		expect_client_line "$1"
	fi
	barrier
}

# Drop all packets to and from the proxy. Setting the interface down would not do, since rxe
# then stops its QP 1 for good.
cut_proxy_link()
{
	on_guest $PROXY nft -f - <<-END
		table netdev cut {
			chain in { type filter hook ingress device $CABLE priority 0; policy drop; }
			chain out { type filter hook egress device $CABLE priority 0; policy drop; }
		}
	END
	on_guest $PROXY defer nft "add table netdev cut; delete table netdev cut"
	barrier
	on_guest $CLIENT refute ping -q -c1 -W0.3 $PROXY4 >/dev/null
}

restore_proxy_link()
{
	on_guest $PROXY nft delete table netdev cut
	barrier
}

# Make the client disconnect, and wait for it and for the proxy to exit.
end_proxy_programs()
{
	local input=${COPROC[1]-}

	[ "$GUEST" != $CLIENT ] || exec {input}>&-
	[ "$GUEST" = $DEVICE ] || wait "$program"
	barrier
}
