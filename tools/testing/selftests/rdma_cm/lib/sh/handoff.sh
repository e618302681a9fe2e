# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Socket handoff, for tests to source after lib.sh.
#
# needs: siw.ko handoff

# address_of GUEST 4|6
address_of()
{
	local name=ADDR$2

	[ "$GUEST" = "$1" ] || name=PEER$2
	echo "${!name}"
}

# serve_and_connect GUEST PORT SERVER_COMMAND... -- CLIENT_COMMAND...
# The server runs on that guest, and the client on the other once the port is open.
serve_and_connect()
{
	local host=$1 port=$2 server=()

	shift 2
	while [ "$1" != -- ]; do
		server+=("$1")
		shift
	done
	if [ "$GUEST" = "$host" ]; then
		spawn "${server[@]}"
		wait_for 20 has_tcp_listener "$port"
		barrier
		wait $!
	else
		barrier
		"${@:2}"
	fi
}

# run_example 4|6 PORT ROLE [FLAG]...
# Guest 0 accepts the TCP connection, and has that role in MPA.
run_example()
{
	local address other=initiator

	address=$(address_of 0 "$1")
	[ "$3" = responder ] || other=responder
	serve_and_connect 0 "$2" handoff listen "$address" "${@:2}" -- \
		handoff connect "$address" "$2" $other "${@:4}"
}
