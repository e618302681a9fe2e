# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Scenarios of cm_endpoint between two guests.

# recorded FILE NAME
# Print one of the values that cm_endpoint has left in a file.
recorded()
{
	local name value

	while IFS="=" read -r name value; do
		[ "$name" != "$2" ] || { echo "$value"; return; }
	done <"$1"
	fail "$1 has no $2"
}

# exchange SERVER_GUEST 4|6 SCENARIO PORT [COMMAND]...
# Run a scenario in $SYNC_DIR/PORT and, while it lasts, a command on the server.
exchange()
{
	local dir=$SYNC_DIR/$4 role=client address=PEER$2 pid field

	[ "$GUEST" != "$1" ] || role=server address=ADDR$2
	mkdir -p "$dir"
	spawn cm_endpoint $role "$3" "${!address}" "$4" "$dir"
	pid=$!
	[ $# = 4 ] || on_guest "$1" "${@:5}"
	wait $pid
	barrier

	[[ $role == server && $3 != no-listener ]] || return 0
	for field in address port; do
		expect_eq "the peer's $field" "$(recorded "$dir/server" peer_$field)" \
			"$(recorded "$dir/client" $field)"
	done
}
