# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# rdma-core's and perftest's programs, each as a server and its client.
#
# needs: ucmatose ib_send_bw

port=7000

# serve COMMAND...
# Start a server that listens on $port. Its process is $server.
serve()
{
	spawn "$@"
	server=$!
	wait_listener "$port"
}

# says PATTERN COMMAND...
# The command must succeed and print a line that matches. Several of the programs exit with
# 0 whatever went wrong.
says()
{
	"${@:2}" 2>&1 | tee "$CASE_DIR/output"
	grep -qE "$1" "$CASE_DIR/output" || fail "$2 did not say '$1'"
}

run_rping()
{
	serve rping -s -a "$1" -p "$port" -C 10 -V "${@:2}"
	says 'rdma-ping-9:' rping -c -a "$1" -p "$port" -C 10 -V -v "${@:2}"
	wait $server
}

run_ucmatose()
{
	serve ucmatose -b "$1" -p "$port" -c 4 "${@:2}"
	says 'return status 0' ucmatose -s "$1" -p "$port" -c 4 "${@:2}"
	wait $server
}

run_rdma_client()
{
	serve rdma_server -s "$1" -p "$port"
	says 'end 0' rdma_client -s "$1" -p "$port"
	wait $server
}

run_rstream()
{
	local options=(-p "$port" -T verify -T blocking -S 4096 -C 4 -I 2)

	serve rstream -b "$1" "${options[@]}"
	says '^custom +4k +4 +2 ' rstream -s "$1" "${options[@]}"
	wait $server
}

# cmtime's server never exits. At its end the client closes the event channel while its own
# thread still reads it, and that thread may then print an error.
run_cmtime()
{
	local closed='failure in rdma_get_cm_event in .*: Bad file descriptor'

	serve cmtime -b "$1" -p "$port"
	says '^destroy +:' cmtime -s "$1" -p "$port" -c 20
	sed -i "/^$closed\$/d" "$CASE_DIR/output"
	refute grep -iE 'error|fail' "$CASE_DIR/output"
}

# ib_send_bw connects twice. The server tells the client to go ahead before it listens
# again, and a client that comes too soon is rejected and crashes.
run_ib_send_bw()
{
	local options=(-R -F -d "$RDMA_DEV" -p "$port" -s 4096 -n 50)
	local listens="rdma resource show cm_id state LISTEN | grep -qw $port"

	serve ib_send_bw "${options[@]}"
	says '^ 4096 +50 ' env LD_PRELOAD="$BUILT/preload_before_connect.so" \
		BEFORE_CONNECT="until $listens; do :; done" ib_send_bw "${options[@]}" "$1"
	wait $server
}

# udaddy's port is fixed.
run_udaddy()
{
	port=7174
	serve udaddy -b "$1" -c 2
	says 'return status 0' udaddy -s "$1" -c 2
	wait $server
}

# program_case PROGRAM [OPTION]...
program_case()
{
	port=$((port + 1))
	run_case "$* over IPv4" "run_$1" "$ADDR4" "${@:2}"
	port=$((port + 1))
	run_case "$* over IPv6" "run_$1" "$ADDR6" "${@:2}"
}

# Run the programs that work on every transport.
program_cases()
{
	program_case rping
	program_case ucmatose
	program_case ucmatose -m
	program_case rdma_client
	program_case rstream
	program_case cmtime
	# perftest resolves only IPv4 addresses.
	port=$((port + 1))
	run_case "ib_send_bw -R over IPv4" run_ib_send_bw "$ADDR4"
}
