#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# rdmacm's views of ids, events and counters; its timeout; and what it must not show.
#
# needs: siw.ko rdma_rxe.ko ../../../rdmacm/completion.bash
# guest: --timeout 360

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/programs.sh"
. "$SELFTESTS/lib/sh/rdmacm.sh"

# A file as a release wrote it. Every later version must read it whole.
readonly TIMEOUT_FORMAT_1="rdmacm timeout format 1
connect 2500ms"
readonly ODD_NAME=$'a b"\\\e\n\xff'
readonly ODD_ESCAPED='b"\x5c\x1b\x0a\xff'

lines_of()
{
	local said lines=()

	said=$("$@")
	[ -z "$said" ] || mapfile lines <<<"$said"
	echo ${#lines[@]}
}

# shows COUNT FILTER...
shows()
{
	[ "$(lines_of rdmacm show "${@:2}")" = "$1" ]
}

# Make a listener and both ends of a connection, and then stop the client.
connect()
{
	serve "${1:-rping}" -s -a "$PEER4" -p "$port"
	spawn rping -c -a "$PEER4" -p "$port"
	client=$!
	wait_for 20 shows 2 state established
	kill -STOP "$client"
}

nothing_fails()
{
	run_rping "$PEER4"
	run_rping "$PEER6"
	expect_eq "the failures" "$(rdmacm -j why)" "[]"
}

show()
{
	local place="link $RDMA_DEV/1 netdev $NETDEV transport roce v2" qp

	[ "$DRIVER" = rxe ] || place="link $RDMA_DEV/1 netdev $NETDEV transport iwarp"
	connect
	rdmacm show
	has_all "$(rdmacm show state listening)" "local $PEER4 port $port " "backlog 3 waiting 0" \
		"owner rping pid $server uid 0"
	qp=$(cm_ids pid "$client" | grep -oP 'lqpn \K\d+')
	has_all "$(rdmacm show pid "$client")" "established id " "local $ADDR4 port" \
		"peer $PEER4 port $port $place qp $qp retries " " age "
	json_is "[i.get('mtu') for i in j] == [1024 if '$DRIVER' == 'rxe' else None] * 2" \
		rdmacm -j show state established
	json_is "sorted((i['state'], i['pid'], i.get('passive')) for i in j) == sorted([
		('listening', $server, None), ('established', $server, True),
		('established', $client, False)]) and all(0 < i['age_us'] < 1e8 for i in j)" \
		rdmacm -j -p show
}

filters()
{
	local count filter

	connect
	while read -r count filter; do
		shows "$count" "$filter" || fail "'$filter' gives: $(rdmacm show "$filter")"
	done <<-END
		3 state listening state established
		2 exclude listening
		2 sport = :$port
		1 dport $port
		3 port $port
		1 sport gt $port
		3 sport >= $port
		1 dst $PEER4
		2 src 192.0.2.2/31
		0 src ::/0
		2 dev $PEER_NETDEV
		1 link $RDMA_DEV/1
		0 transport iwarp
		3 owner rping transport roce
		2 state listening or dport $port
		1 state established and not ( dport $port or pid 1 )
	END
	shows 1 not sport "$port"
	refuses 1 '"colour" is not a filter' rdmacm show colour red
	refuses 1 '"up" is not a state' rdmacm show state up
	refuses 1 '"65536" is not a port' rdmacm why dport 65536
	refuses 1 '")" is missing' rdmacm monitor "( pid 1"
	refuses 1 'a filter is missing' rdmacm show pid 1 or
}

retries()
{
	drop_first req
	connect
	json_is "j[0]['retries'] >= 1" rdmacm -j show pid "$client"
}

ping_works()
{
	serve rping -s -P -a "$PEER6" -p "$port" 2>/dev/null
	json_is "[s['step'] for s in j] == ['route', 'device', 'gid', 'neighbour', 'path', 'request']
			+ ['data'] * ('$DRIVER' == 'rxe')
		and j[5].get('mtu') == (1024 if '$DRIVER' == 'rxe' else None)
		and all(s['result'] == 'ok' for s in j) and j[5]['time_us'] > 0
		and j[1]['device'] == '$RDMA_DEV'" rdmacm -j ping "$PEER6" "$port"
	rdmacm ping "$PEER6" "$port" from "$ADDR6" timeout 10s
	refuses 1 '"0" is not a port' rdmacm ping "$PEER4" 0
	refuses 1 '"1h" is not a whole number' rdmacm ping "$PEER4" 1 timeout 1h
}

# The server's first Send finds no receive, which must not pass for a fault of the network.
ping_sending_server()
{
	serve ucmatose -b "$PEER4" -p "$port"
	has_all "$(rdmacm ping "$PEER4" "$port")" "data      ok"
}

# watch FILE ARGUMENT...
watch()
{
	spawn rdmacm "${@:2}" >"$CASE_DIR/$1" 2>"$CASE_DIR/$1.log"
	wait_for 20 grep -q Watching "$CASE_DIR/$1.log"
}

ladder()
{
	local ladder wanted="REQ> REQ>again <REP RTU> "

	[ "$DRIVER" = rxe ] || wanted="REQUEST> <REPLY "
	[ "$DRIVER" != rxe ] || drop_first req
	watch ladder monitor ladder dport "$port"
	ladder=$!
	run_rping "$PEER4"
	wait "$ladder"
	cat "$CASE_DIR/ladder"
	has_all "$(<"$CASE_DIR/ladder")" "$PEER4 port $port" "established |" "destroyed |"
	[[ $(sed -nE 's/.*\|(<?)-+ ([A-Z]+) (again)? ?-+(>?)\|/\1\2\4\3/p' "$CASE_DIR/ladder" |
	     grep -v MRA | uniq | tr '\n' ' ') == "$wanted"* ]] || fail "the messages are not $wanted"
}

monitor()
{
	local counted

	watch events -j monitor owner rping
	watch first monitor count 1
	counted=$!
	run_rping "$PEER4"
	refute rping -c -a "$PEER4" -p $((port + 1))
	wait "$counted"
	expect_eq "the lines after a count of 1" "$(lines_of cat "$CASE_DIR/first")" 1
	wait_for 10 grep -q PEER_REJECTED "$CASE_DIR/events"
	python3 -SI - "$CASE_DIR/events" <<-END
		import json, sys
		events = [json.loads(line) for line in open(sys.argv[1])]
		def states(way):
		    id = next(e["id"] for e in events if e.get("message") == "req" and e["event"] == way)
		    return [e["state"] for e in events if e["id"] == id and "state" in e]
		# rping's client does not wait for the DREP, so only the server's end is certain.
		client, server = states("sent"), states("received")
		assert client[5:8] == ["connecting", "responded", "established"], client
		assert client[8:] in (["disconnected", "destroyed"], ["destroyed"]), client
		assert server[-3:] == ["established", "disconnected", "destroyed"], server
		for message in "req", "rep", "rtu", "dreq":
		    ways = {e["event"] for e in events if e.get("message") == message}
		    assert ways == {"sent", "received"}, (message, ways)
		assert any("Nothing listens" in e.get("sentence", "") for e in events)
	END
	refuses 2 CAP_NET_ADMIN setpriv --bounding-set -net_admin rdmacm monitor
}

# The metrics are checked with Prometheus's own parser.
stats()
{
	local transport=roce

	[ "$DRIVER" = rxe ] || transport=iwarp
	rdmacm stats prometheus >"$CASE_DIR/before"
	connect
	refute rping -c -a 203.0.113.1
	refute rping -c -a 203.0.113.1
	rdmacm stats prometheus >"$CASE_DIR/after"
	has_all "$(rdmacm stats)" "failures NO_ROUTE count" "setups $transport passive count" "up to" \
		"ids established link $RDMA_DEV owner rping count 1"
	has_all "$(rdmacm why last 1)" NO_ROUTE " times "
	rdmacm -j stats >"$CASE_DIR/json"
	env -C "$CASE_DIR" /usr/bin/python3 - <<-END
		import json
		from prometheus_client.parser import text_string_to_metric_families as parse
		def read(name):
		    return {(s.name, *s.labels.values()): s.value
		            for family in parse(open(name).read()) for s in family.samples}
		before, after = read("before"), read("after")
		rise = {key: after[key] - before.get(key, 0) for key in after}
		assert rise["rdma_cm_failures_total", "NO_ROUTE"] == 2
		assert rise["rdma_cm_ids", "listening", "$PEER_RDMA_DEV", "rping"] == 1
		for setups in json.load(open("json"))["setups"]:
		    key = setups["transport"], setups["side"]
		    wanted = key[0] == "$transport"
		    assert rise["rdma_cm_setup_seconds_count", *key] == wanted, key
		    assert rise["rdma_cm_setup_seconds_bucket", *key, "+Inf"] == wanted, key
		    assert sum(setups["counts"]) == after["rdma_cm_setup_seconds_count", *key]
		    took = rise["rdma_cm_setup_seconds_sum", *key]
		    for bound in setups["bounds_us"]:
		        within = rise["rdma_cm_setup_seconds_bucket", *key, f"{bound / 1e6:g}"]
		        assert within == (wanted and round(took * 1e6) <= bound), (key, bound)
	END
}

odd_names()
{
	ln -s "$(command -v rping)" "$CASE_DIR/$ODD_NAME"
	rdma dev set "$PEER_RDMA_DEV" name $'d"\e'
	defer rdma dev set $'d"\e' name "$PEER_RDMA_DEV"
	connect "$CASE_DIR/$ODD_NAME"
	refute "$CASE_DIR/$ODD_NAME" -s -a "$PEER4" -p 1 -I 203.0.113.1 -a 203.0.113.1
	has_all "$(rdmacm show state listening)" 'link d"\x1b/1' "owner a\\x20$ODD_ESCAPED pid"
	has_all "$(rdmacm why last 1)" "owner a\\x20$ODD_ESCAPED pid"
	has_all "$(rdmacm status)" "a\\x20${ODD_ESCAPED}[$server]"
	json_is "j[0]['owner'] == r'a $ODD_ESCAPED'" rdmacm -j show state listening
	rdmacm stats prometheus | /usr/bin/python3 -c "import sys
from prometheus_client.parser import text_string_to_metric_families as parse
labels = [s.labels for f in parse(sys.stdin.read()) for s in f.samples]
assert dict(state='listening', device=r'd\"\\x1b', owner=r'a $ODD_ESCAPED') in labels"
}

no_private_data()
{
	local secret=never-to-be-shown

	watch events -j monitor
	serve rping -s -a "$PEER4" -p "$port"
	/usr/bin/python3 - <<-END
		from pyverbs.cmid import CMID, AddrInfo, ConnParam
		from pyverbs.pyverbs_error import PyverbsError
		import pyverbs.cm_enums as cm
		for port in $port, $port + 1:
		    info = AddrInfo(dst="$PEER4", dst_service=str(port), port_space=cm.RDMA_PS_TCP)
		    param = ConnParam(qp_num=0xabcdef + port, data_len=${#secret})
		    param.set_private_data(b"$secret")
		    try:
		        CMID(creator=info).connect(param)
		    except PyverbsError:
		        pass
	END
	wait_for 10 grep -q NO_LISTENER "$CASE_DIR/events"
	{ rdmacm -j why all; rdmacm -j show; } >>"$CASE_DIR/events"
	refute grep -e "$secret" -e 6e657665722d "$CASE_DIR/events"
}

own_namespace()
{
	connect
	refute rping -c -a 203.0.113.1
	rdmacm timeout set 9s
	defer rdmacm timeout unset
	expect_eq "another namespace" "$(unshare --user --map-root-user --net sh -c \
		'rdmacm -j show; rdmacm -j why; rdmacm stats; rdmacm timeout; rdmacm timeout set 1s
		 rping -c -a 203.0.113.2 2>/dev/null; rdmacm why | grep -c "route to 203"')" \
		"[]"$'\n'"[]"$'\n'"connect none"$'\n'1
	expect_eq "our timeout" "$(rdmacm timeout)" "connect 9000ms"
	expect_eq "its failure, seen from here" "$(rdmacm why dst 203.0.113.2)" ""
	json_is "len(j) == 3 and not any('pid' in i for i in j)" unshare --pid --fork rdmacm -j show
	json_is "len(j) == 3" setpriv --reuid 65534 "$(command -v rdmacm)" -j show
}

timeout_setting()
{
	local word

	defer rdmacm timeout unset
	rdmacm timeout restore <<<"$TIMEOUT_FORMAT_1"
	expect_eq "the JSON" "$(rdmacm -j timeout)" '{"connect_ms":2500}'
	for word in 0 3601s 61min; do
		refuses 1 "the time is not from 1ms to 3600s" rdmacm timeout set "$word"
	done
	for word in 5 1.5s s -1 99999999999999999999; do
		refuses 1 "\"$word\" is not a whole number with the unit ms, s or min" \
			rdmacm timeout set "$word"
	done
	refuses 1 ':3: "connect" is given twice' rdmacm timeout restore \
		<<<"$TIMEOUT_FORMAT_1"$'\nconnect 1s'
	refuses 1 'does not begin with' rdmacm timeout restore <<<"rdmacm roce format 1"
	refuses 2 CAP_NET_ADMIN setpriv --bounding-set -net_admin rdmacm timeout unset
	expect_eq "the file" "$(rdmacm timeout save)" "$TIMEOUT_FORMAT_1"
	printf '\xef\xbb\xbfRDMACM timeout format 1\r\n\tConnect  3S # mine' | rdmacm timeout restore
	expect_eq "after an edited file" "$(rdmacm timeout)" "connect 3000ms"
	rdmacm timeout set 2 s
	expect_eq "after a unit that stands apart" "$(rdmacm timeout)" "connect 2000ms"
	has_all "$(rdmacm timeout restore <<<$'rdmacm timeout format 1\nconnect 5' 2>&1)" \
		":2: 5 is taken as 5ms"
	expect_eq "after a stored number" "$(rdmacm timeout)" "connect 5ms"
	rdmacm timeout restore <<<"rdmacm timeout format 1"
	expect_eq "after an empty one" "$(rdmacm timeout)" "connect none"
}

# rdmacm must have a sentence for each reason that the kernel lists.
reasons()
{
	rdmacm -j stats >"$CASE_DIR/stats"
	json_is "[r['reason'] for r in j] ==
		[f['reason'] for f in json.load(open('$CASE_DIR/stats'))['failures']]
		+ ['LIBRARY_FAILED', 'DATA_LOST', 'LARGE_PACKETS_LOST', 'TRANSFER_FAILED']
		and all(': ' in r['sentence'] and '{' not in r['sentence'] for r in j)" \
		rdmacm -j reasons
	has_all "$(rdmacm reasons no_route)" "There is no route to the peer:"
	refuses 1 '"BAD_LUCK" is not a reason' rdmacm reasons BAD_LUCK
}

tracepoints()
{
	local event events=(rdma_cma:cm_step rdma_cma:cm_event)

	if [ "$DRIVER" = rxe ]; then
		events+=(ib_cma:icm_step ib_cma:icm_message)
	else
		events+=(iw_cma:iwcm_step iw_cma:iwcm_message)
	fi
	trace_failures
	printf '%s\n' "${events[@]}" >"$TRACING/set_event"
	run_rping "$PEER4"
	for event in "${events[@]}"; do
		grep -m1 " ${event#*:}: " "$TRACING/trace"
		# Tools that read the ring buffer cannot follow a pointer to a string.
		refute grep 'field:.*char \* ' "$TRACING/events/${event/://}/format"
	done
}

# Loading them would take longer than all else in a short listing.
starts_without_other_libraries()
{
	local libraries

	libraries=$(LD_TRACE_LOADED_OBJECTS=1 rdmacm)
	has_all "$libraries" libmnl
	refute grep -E 'libkmod|librdmacm|libibverbs' <<<"$libraries"
}

no_json_after_a_refusal()
{
	refute rdmacm -j route "$PEER4" from "$ADDR6" >"$CASE_DIR/json"
	expect_eq "the output" "$(<"$CASE_DIR/json")" ""
}

# completes "LINE" WORDS
completes()
{
	local COMP_WORDS COMP_CWORD COMPREPLY

	read -ra COMP_WORDS <<<"$1"
	[[ $1 != *' ' ]] || COMP_WORDS+=("")
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	_rdmacm || true
	expect_eq "the completions of '$1'" "${COMPREPLY[*]}" "$2"
}

completion()
{
	. "$SELFTESTS/../../../rdmacm/completion.bash"
	completes "rdmacm -j st" "stats status"
	completes "rdmacm show state est" established
	completes "rdmacm monitor l" "ladder link"
	completes "rdmacm roce set rxe_cm0/1 v" "v1 v2"
	completes "rdmacm why link rxe_" "rxe_cm0/1 rxe_cm1/1"
	completes "rdmacm reasons NO_RO" NO_ROUTE
	completes "rdmacm ping 192.0.2.2 7000 " "from timeout count interval nodata"
	completes "rdmacm -n peer ch" check
	ip netns add completed
	defer ip netns delete completed
	completes "rdmacm -j -n comp" completed
}

status()
{
	connect
	json_is "[m['loaded'] for m in j['modules']] == ['ours'] * 4
		and j['modules'][0]['holders'] == ['rdma_cm'] and j['modules'][3]['users'] >= 2
		and set(j['modules'][3]['processes']) == {'rping[$server]', 'rping[$client]'}" \
		rdmacm -j status
}

begin_test
topo_veth rxe
run_case "connections that work leave no failure" nothing_fails
run_case "show" show
run_case "filters" filters
run_case "retries are counted" retries
run_case "ping" ping_works
run_case "ping, to a server that sends first" ping_sending_server
run_case "monitor" monitor
run_case "a ladder with a lost REQ" ladder
run_case "stats" stats
run_case "names are escaped" odd_names
run_case "private data is never shown" no_private_data
run_case "a namespace sees only its own" own_namespace
run_case "the timeout, and its file of format 1" timeout_setting
run_case "every reason has a sentence" reasons
run_case "tracepoints" tracepoints
run_case "bash completion" completion
run_case "status" status
run_case "only status and ping load their libraries" starts_without_other_libraries
run_case "a refused request prints no JSON" no_json_after_a_refusal
topo_clear

topo_veth siw
run_case "iWARP: show" show
run_case "iWARP: ping" ping_works
run_case "iWARP: a ladder" ladder
run_case "iWARP: stats" stats
run_case "iWARP: tracepoints" tracepoints
end_test
