# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Checking the output of "rdma resource show cm_id". Source cm_endpoint.sh first.

# expect_listed LINE...
# The listing must be these lines, in any order. The ids' numbers and a destination that is
# not set are ignored.
expect_listed()
{
	diff -u <(printf '%s\n' "$@" | sort) \
		<(cm_ids | sed -E 's/ cm-idn [0-9]+//; s/( dst-addr (0\.0\.0\.0|::):0)? *$//' | sort)
}

# listed_listener PORT_NUMBER PID PROGRAM ADDRESS
listed_listener()
{
	echo "link $RDMA_DEV/$1 state LISTEN ps TCP pid $2 comm $3 src-addr $4"
}

# listed_end ROLE PID ADDRESS PEER
listed_end()
{
	echo "link $RDMA_DEV/1 lqpn $(recorded "$CASE_DIR/$1" qpn) qp-type RC state CONNECT" \
		"ps TCP pid $2 comm cm_endpoint src-addr $3 dst-addr $4"
}

lists_connection()
{
	local service=$1:7400 server client listener source

	spawn cm_endpoint server hold-connection "$1" 7400 "$CASE_DIR"
	server=$!
	wait_for 20 test -e "$CASE_DIR/ready"
	listener=$(listed_listener 1 $server cm_endpoint "$service")
	expect_listed "$listener"

	spawn cm_endpoint client hold-connection "$1" 7400 "$CASE_DIR"
	client=$!
	wait_for 20 test -e "$CASE_DIR/idle"
	source=$1:$(recorded "$CASE_DIR/client" port)
	expect_listed "$listener" "$(listed_end client $client "$source" "$service")" \
		"$(listed_end server $server "$service" "$source")"

	touch "$CASE_DIR/go"
	wait $client
	wait $server
}

lists_wildcard_listener()
{
	spawn rping -s -a 0.0.0.0 -p 7401
	wait_listener 7401
	expect_listed "$(listed_listener - $! rping 0.0.0.0:7401)"
}

listing_cases()
{
	run_case "an IPv4 listener and connection are listed" lists_connection "$ADDR4"
	run_case "an IPv6 listener and connection are listed" lists_connection "$ADDR6"
	run_case "a wildcard listener is listed" lists_wildcard_listener
}
