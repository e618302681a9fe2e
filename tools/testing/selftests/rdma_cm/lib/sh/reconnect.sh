# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Running the roles of peers/reconnect.c, for tests to source after lib.sh.

readonly PORT=7471

# start_server DEVICE ADDRESS ROLE PORT
# Start a server, with its pid in $!.
start_server()
{
	spawn reconnect -d "$1" -a "$2" "$3" "$4" >>"$CASE_DIR/server.$4"
	wait_listener "$4"
}

# expect_requests COUNT
# The servers that this case has had on $PORT must have seen that many requests in all.
expect_requests()
{
	expect_eq "the number of requests" "$(grep -c ^request "$CASE_DIR/server.$PORT")" "$1"
}

# client ROLE PORT [COUNT]
client()
{
	reconnect -d "$RDMA_DEV" -a "$ADDR4" -b "$PEER4" "$@"
}

# start_client ROLE PORT [COUNT]
# Start a client, with its pid in $!, and wait until it says that it is ready.
start_client()
{
	spawn reconnect -d "$RDMA_DEV" -a "$ADDR4" -b "$PEER4" "$@" > >(tee "$CASE_DIR/$1")
	wait_for "$CASE_TIMEOUT" is_ready_or_gone "$1" $!
}

is_ready_or_gone()
{
	local line=

	[ ! -e "$CASE_DIR/$1" ] || read -r line <"$CASE_DIR/$1" || true
	[ "$line" = ready ] || has_ended "$2"
}
