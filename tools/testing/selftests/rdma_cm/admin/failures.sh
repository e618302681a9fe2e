#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Failures and timeouts as userspace and kernel consumers see them, and common
# mistakes as an administrator sees them. Each mistake is made with rping, and then examined
# with "rdmacm why" and "rdmacm ping".
#
# needs: siw.ko rdma_rxe.ko failure_consumer.ko sdp.ko connect_why
# guest: --timeout 420

. "$(dirname "$0")/../lib.sh"
. "$SELFTESTS/lib/sh/fabric.sh"
. "$SELFTESTS/lib/sh/nfs.sh"
. "$SELFTESTS/lib/sh/programs.sh"
. "$SELFTESTS/lib/sh/suites.sh"
. "$SELFTESTS/lib/sh/rdmacm.sh"

readonly FAR=198.51.100.2

# expect_kernel_outcome OUTCOME PARAMETER...
expect_kernel_outcome()
{
	local outcome

	modprobe failure_consumer "${@:2}"
	outcome=$(</sys/module/failure_consumer/parameters/outcome)
	rmmod failure_consumer
	expect_eq "the outcome" "$outcome" "$1"
}

kernel_consumer()
{
	expect_kernel_outcome "-101 NO_ROUTE step 3 remote 0 code 0" address=203.0.113.1
	expect_kernel_outcome "8 PEER_REJECTED step 5 remote 1 code 8" address="$MAIN_ADDR"
	expect_kernel_outcome "-110 CONNECT_TIMEOUT step 5 remote 1 code 0" address=198.18.0.2 \
		timeout_ms=200
	expect_why "owner failure_consumer" CONNECT_TIMEOUT "owner failure_consumer kernel"
}

# client_fails ADDRESS
client_fails()
{
	refute rping -c -a "$1" -p "$port" -C 1
}

# Set the host's connect timeout, so that unmodified programs do not wait for 74 s.
set_connect_timeout()
{
	rdmacm timeout set "${1:-1s}"
	defer rdmacm timeout unset
}

no_route()
{
	client_fails "$FAR"
	expect_why "owner rping" NO_ROUTE "There is no route to $FAR" "ip route get $FAR"
	expect_ping_failure route "$FAR $port" NO_ROUTE "no route to $FAR"
}

plain_interface()
{
	add_netdev plain0 type dummy
	add_address plain0 198.51.100.1 2001:db8:1::1
}

no_device()
{
	plain_interface
	client_fails "$FAR"
	expect_why "owner rping" NO_RDMA_PORT "No RDMA device serves the interface plain0"
	expect_ping_failure device "$FAR $port" "No RDMA device serves the interface plain0"
}

no_device_at_all()
{
	plain_interface
	expect_ping_failure device "$FAR $port" "No RDMA device serves the interface plain0"
}

link_down()
{
	add_netdev far0 type veth peer name far1
	add_address far0 198.51.100.1 2001:db8:1::1
	add_rdma_device rxe far0
	client_fails "$FAR"
	expect_why "owner rping" LINK_DOWN "The link of far0 is down"
	expect_ping_failure neighbour "$FAR $port timeout 200ms" LINK_DOWN \
		"The link of far0 is down"
	ip link set far0 down
	expect_ping_failure route "$FAR $port" LINK_DOWN "The link of far0 is down"
}

no_neighbour()
{
	client_fails 192.0.2.77
	expect_why "owner rping" NO_NEIGHBOUR "origin remote" "192.0.2.77, or the gateway" "ARP"
	expect_ping_failure neighbour "192.0.2.77 $port timeout 200ms" "does not answer ARP"
}

# rping hangs if rdma_connect() itself fails, as it does on siw.
no_iwarp_listener()
{
	refute rdma_client -s "$PEER4" -p "$port"
	expect_why "owner rdma_client" ECONNREFUSED "$PEER4 port $port was refused: nothing listens"
	expect_ping_failure request "$PEER4 $port" "nothing listens there"
}

no_listener()
{
	client_fails "$PEER4"
	expect_why "owner rping" "reject 8" "Nothing listens for RDMA at $PEER4 port $port"
	expect_why "src $PEER4" NO_LISTENER \
		"$ADDR4 asked for $PEER4 port $port, where nothing listens"
	expect_ping_failure request "$PEER4 $port" "reject 8" "Nothing listens"
	has_all "$(connect_why "$PEER4" "$port" 2>&1)" "PEER_REJECTED, remote, reject code 8"
}

# If the device has a listener on another of its addresses, the REJ has the reason that an
# application's reject has.
listener_elsewhere()
{
	serve rping -s -a "$PEER6" -p "$port"
	client_fails "$PEER4"
	expect_why "owner rping" "reject 28" "either by the application or because" \
		"another address"
	expect_why "src $PEER4" NO_LISTENER "where nothing listens"
}

rejected()
{
	serve /usr/bin/python3 -c "from pyverbs.cmid import CMID, AddrInfo
import pyverbs.cm_enums as cm
listener = CMID(creator=AddrInfo(src='$PEER4', src_service='$port', port_space=cm.RDMA_PS_TCP,
                                 flags=cm.RAI_PASSIVE))
listener.listen()
listener.get_request().reject()"
	client_fails "$PEER4"
	expect_why "src $PEER4" CONSUMER_REJECTED "python3 rejected the connection from $ADDR4"
	if [ "$DRIVER" = siw ]; then
		expect_why "owner rping" "either its application rejected us" "or it is a plain TCP"
	else
		expect_why "owner rping" "reject 28" "application"
	fi
}

has_waiting()
{
	[[ $(rdmacm show state listening) == *"backlog 3 waiting $1 "* ]]
}

# rping's backlog is 3.
fill_backlog()
{
	local i

	serve rping -s -a "$PEER4" -p "$port"
	kill -STOP "$server"
	for i in 1 2 3; do
		spawn rdmacm ping "$PEER4" "$port" timeout 60s >/dev/null
	done
	wait_for 30 has_waiting "$i"
}

backlog_is_full()
{
	fill_backlog
	expect_ping_failure request "$PEER4 $port timeout 1s" "has the request" \
		"either its backlog is full"
	has_all "$(rdmacm why src "$PEER4")" "The backlog at $PEER4 port $port is full" "rping still"
}

# Each MRA doubles the time before the next request is retransmitted, up to 512 ms.
timeout_at_busy_peer()
{
	local i

	fill_backlog
	for i in 1 2 3 4; do
		refute rdmacm ping "$PEER4" "$port" timeout 800ms
	done
	set_connect_timeout 200ms
	client_fails "$PEER4"
	expect_why "src $ADDR4" CONNECT_TIMEOUT "retries 1 owner rping"
}

filtered()
{
	serve rping -s -a "$PEER4" -p "$port"
	drop
	set_connect_timeout
	client_fails "$PEER4"
	expect_why "owner rping" CONNECT_TIMEOUT "UDP port 4791 is filtered" "speaks only RoCE v1" \
		"tcpdump udp port 4791"
	expect_ping_failure request "$PEER4 $port timeout 200ms" "UDP port 4791 is filtered"
}

silent_after_answer()
{
	refute rdmacm ping "$PEER4" $((port + 1))
	drop
	expect_ping_failure request "$PEER4 $port timeout 200ms" "its host had answered"
	drop_clear
	# The port number ends the REQ's service id.
	drop_all req "@th,528,16 $port"
	spawn rping -c -a "$PEER4" -p "$port"
	wait_for 20 is_connecting
	refute rdmacm ping "$PEER4" $((port + 1))
	stop $!
	expect_why "owner rping" CONNECT_ABANDONED "answered other messages meanwhile"
}

is_connecting()
{
	[ -n "$(rdmacm show state connecting)" ]
}

# fork() gives the child other credentials than those that opened the event channel.
daemonizes()
{
	/usr/bin/python3 -c "import os
from pyverbs.cmid import CMID, AddrInfo
from pyverbs.pyverbs_error import PyverbsRDMAError
import pyverbs.cm_enums as cm
listener = CMID(creator=AddrInfo(src='$PEER4', src_service='$port', port_space=cm.RDMA_PS_TCP,
                                 flags=cm.RAI_PASSIVE))
listener.listen()
if not os.fork():
    try:
        listener.get_request()
    except PyverbsRDMAError as error:
        os._exit(error.error_code)
assert os.waitstatus_to_exitcode(os.wait()[1]) == 13"
	expect_why "owner python3" FOREIGN_CREDENTIALS EACCES "listens and then daemonizes"
	has_all "$(dmesg)" "rdma_ucm: python3["
}

# The socket has no peer yet when its connect fails.
sdp_names_its_target()
{
	refute python3 -SI -c "import socket
socket.socket(socket.AF_INET, socket.SOCK_STREAM, 257).connect(('$FAR', $port))"
	expect_why "dst $FAR" "peer $FAR port $port ps sdp"
}

# The client has both versions and prefers v2.
version_mismatch()
{
	topo_roce both v1
	serve rping -s -a "$PEER4" -p "$port" -C 1
	set_connect_timeout
	client_fails "$PEER4"
	expect_why "owner rping" "roce v2" "UDP port 4791 is filtered" "speaks only RoCE v1" \
		"rdmacm gid"
	rdmacm roce set hca1/1 default
	rdmacm roce add "$ADDR4" v2
	defer rdmacm roce flush
	expect_ping_failure gid "$ADDR4 $port from $PEER4" ROCE_VERSION_MISSING \
		"lacks the RoCE version"
	rdmacm roce add "$PEER4" v1
	rdmacm timeout unset
	rping -c -a "$PEER4" -p "$port" -C 1
}

# tcp_server ANSWER
tcp_server()
{
	spawn python3 -SI -c "import socket
listener = socket.create_server(('$PEER4', $port))
while True:
    client = listener.accept()[0]
    client.recv(1000)
    client.send(b'$1')
    client.settimeout(2)
    try:
        client.recv(1000)
    except OSError:
        pass
    client.close()"
	wait_for 20 has_tcp_listener "$port"
}

answering_tcp_server()
{
	tcp_server 'HTTP/1.1 400 Bad Request\r\n\r\n'
	client_fails "$PEER4"
	expect_why "owner rping" LIKELY_PEER_STREAMING "most likely a plain TCP server" "ss -ltnp"
	expect_ping_failure request "$PEER4 $port" "most likely a plain TCP server"
}

silent_tcp_server()
{
	tcp_server ''
	expect_ping_failure request "$PEER4 $port timeout 200ms" CONNECT_TIMEOUT \
		"it is a plain TCP server" "or an iWARP application that does not accept"
}

port_in_use()
{
	serve rping -s -a "$ADDR4" -p "$port"
	refute rping -s -a "$ADDR4" -p "$port"
	expect_why "owner rping" PORT_IN_USE "$ADDR4 port $port is in use" "rdmacm show sport $port"
	has_all "$(rdmacm show sport "$port")" "owner rping pid $server "
}

port_in_use_by_tcp()
{
	tcp_server ''
	refute rping -s -a "$PEER4" -p "$port"
	expect_why "owner rping" DRIVER_LISTEN_FAILED EADDRINUSE "shares its ports with TCP"
	# A wildcard listener has no device to name, and no placeholder may stand for it.
	spawn rping -s -a 0.0.0.0 -p "$port"
	expect_why "src 0.0.0.0" DRIVER_LISTEN_FAILED "The driver of the device cannot listen"
}

no_subnet_manager()
{
	fabric_cable
	modprobe ib_ipoib
	configure_netdev "$(ipoib_netdev hca0)" 198.51.100.1 2001:db8:1::1
	wait_for 10 port_is INIT hca0
	client_fails "$FAR"
	expect_why "owner rping" SA_UNKNOWN "No subnet manager has set up the port of hca0" opensm
	cable_pull hca0
	expect_ping_failure neighbour "$FAR $port timeout 200ms" LINK_DOWN \
		"The port hca0 is not active"
}

silent_peer_and_sa()
{
	topo_ib peer
	spawn "${AT_PEER[@]}" rping -s -P -a "$PEER4" -p "$port"
	fault lost drop "class=$CLASS_CM"
	expect_ping_failure request "$PEER4 $port timeout 1s" CONNECT_TIMEOUT "has not loaded ib_cm"
	fault_clear lost
	wait_for 20 rdmacm ping "$PEER4" "$port"
	fault_cm lost drop req
	expect_ping_failure request "$PEER4 $port timeout 300ms" CONNECT_TIMEOUT "its host" answered
	sm_signal STOP
	expect_ping_failure path "$PEER4 $((port + 1)) timeout 300ms" SA_SILENT sminfo
	sm_signal CONT
}

hanging_mount()
{
	modprobe -a nfs rpcrdma
	mkdir "$CASE_DIR/mount"
	# mount.nfs would go on trying for minutes, so it runs in the background.
	spawn mount.nfs -o vers=4.2,proto=rdma,port="$NFS_PORT" "$PEER4:/" "$CASE_DIR/mount"
	expect_why "owner rpcrdma" "owner rpcrdma kernel" \
		"Nothing listens for RDMA at $PEER4 port $NFS_PORT"
}

begin_test
modprobe sdp
run_case "no RDMA device on the host" no_device_at_all
for driver in rxe siw; do
	topo_suites $driver
	run_suite query_failure
	[ $driver != rxe ] || run_case "a kernel consumer asks why, and sets a timeout" kernel_consumer
	topo_clear
done

topo_veth rxe
run_case "UDP 4791 is filtered" filtered
run_case "no route" no_route
run_case "no RDMA device on that interface" no_device
run_case "the link is down" link_down
run_case "no neighbour" no_neighbour
run_case "no listener" no_listener
run_case "the listener is on another address" listener_elsewhere
run_case "rejected by the application" rejected
run_case "a full backlog" backlog_is_full
run_case "a short timeout at a busy peer still has one repeat" timeout_at_busy_peer
run_case "a peer that has answered is not called filtered or dead" silent_after_answer
run_case "a server that daemonizes" daemonizes
run_case "an SDP connect names its target" sdp_names_its_target
run_case "the port is in use" port_in_use
run_case "a mount that hangs" hanging_mount
topo_clear

topo_veth siw
run_case "iWARP: no listener" no_iwarp_listener
run_case "iWARP: rejected by the application" rejected
run_case "iWARP: a TCP server that answers" answering_tcp_server
port=7001
run_case "iWARP: a TCP server that waits" silent_tcp_server
port=7002
run_case "iWARP: TCP has the port" port_in_use_by_tcp
topo_clear

run_case "the RoCE versions differ" version_mismatch
run_case "no subnet manager" no_subnet_manager
run_case "InfiniBand: a silent peer, and a silent subnet manager" silent_peer_and_sa
end_test
