// SPDX-License-Identifier: GPL-2.0
/*
 * A sentence for each reason in reason_list.h: what happened and, after the colon, what to check
 * next. sentence.c explains the {details} and the [optional parts].
 */
#include "failure.h"

const char * const reason_names[REASONS] = {
#define CM_REASON(name, ...) #name
#include "reason_list.h"
#undef CM_REASON
};

const char * const reason_sentences[REASONS] = {
	[REASON_NONE] =
		"The reason is newer than this tool: install the rdmacm that came with the modules.",
	[REASON_NO_MEMORY] =
		"The kernel had no memory for it: check the free memory, and the memory cgroup of {owner}.",
	[REASON_WRONG_STATE] =
		"{owner} made a call that the id's state does not allow, as happens when the peer has just left: if nothing else failed, check the order of its calls.",
	[REASON_DATA_TOO_LONG] =
		"{owner} gave more private data than the message holds: see the limits in the manual.",
	[REASON_BAD_QP_TYPE] =
		"The call does not apply to this type of queue pair: check the port space and QP type that {owner} chose.",
	[REASON_BAD_QP_STATE] =
		"{owner} asked for attributes that lead to no QP state: only INIT, RTR and RTS have them.",
	[REASON_BAD_VALUE] =
		"An option or parameter is out of range: check the values that {owner} passes, such as the read depths against \"ibv_devinfo -v\".",
	[REASON_ALREADY_SET] =
		"{owner} set an option again that can be set only once: use a new id.",
	[REASON_NO_PARAMETERS] =
		"{owner} gave no connection parameters where the call needs them: pass a struct rdma_conn_param.",
	[REASON_DEVICE_REMOVED] =
		"The device[ {link}] was removed: see the kernel log for a reset, an unplug or an unloaded driver.",
	[REASON_BACKLOG_FULL] =
		"The backlog at {local} is full, so a request was turned away: check that {owner} still accepts connections, or raise its backlog.",
	[REASON_REQUEST_HELD] =
		"The backlog at {local} is full, so the request from {host} has to wait: check that {owner} still accepts connections, or raise its backlog.",
	[REASON_NEEDS_INFINIBAND] =
		"The call needs InfiniBand, which {link} is not: check which device the address leads to with \"rdmacm route {host}\".",
	[REASON_BAD_FAMILY] =
		"The address is not IPv4, IPv6 or InfiniBand: check what {owner} passes.",
	[REASON_FAMILY_MISMATCH] =
		"The source and the destination are of different address families: bind to one like {host}, or do not bind.",
	[REASON_NO_SCOPE] =
		"A link-local address needs its interface: write it as in fe80::1%eth0.",
	[REASON_ADDRESS_NOT_LOCAL] =
		"{source} is not an address of this host: compare with \"ip address\", in the right network namespace.",
	[REASON_SOURCE_OUTSIDE_VRF] =
		"RDMA enters a VRF by its source address, and a bind finds {source} outside [VRF {vrf}|that VRF]: use an address that only this VRF has, as \"ip address\" shows.",
	[REASON_NO_RDMA_PORT] =
		"No RDMA device serves the interface[ {netdev}]: look for it in \"rdma link\", and load its driver, add a soft device (rxe or siw) or use an address of another interface.",
	[REASON_NO_LOOPBACK_PORT] =
		"No RDMA port can carry a connection to a loopback address: \"rdma link\" must list an active one, which on Ethernet needs an IP address in this network namespace.",
	[REASON_NO_QP1] =
		"A port of {link} has no usable QP 1[ ({error})], so no connection can begin or arrive there: see the kernel log, and reload its driver.",
	[REASON_QP1_IN_ERROR] =
		"Our own QP 1 on {link} is in the error state, so no connection can begin or arrive there: see the kernel log, and reload its driver, or for rxe delete the device and add it again with \"rdma link\".",
	[REASON_OMNI_PATH] =
		"The address is on an Omni-Path adapter, which this connection manager does not support: use another adapter, or remove these modules to go back to the kernel's own.",
	[REASON_NO_DEVICE_YET] =
		"The id has no device yet: {owner} must bind to a specific address, or resolve one, first.",
	[REASON_BAD_PORT_SPACE] =
		"The port space is unknown, or {link} does not serve it: check which one {owner} chose.",
	[REASON_PORT_IN_USE] =
		"{local} is in use: \"rdmacm show[ sport {sport}]\" names who has it.",
	[REASON_PORT_WILDCARD_CLASH] =
		"[Port {sport}|The port] is in use, and one of the two binds is to every address: \"rdmacm show[ sport {sport}]\" names who has it.",
	[REASON_PORT_PRIVILEGED] =
		"[Port {sport}|The port] needs CAP_NET_BIND_SERVICE: give {owner} that, or choose one from net.ipv4.ip_unprivileged_port_start up.",
	[REASON_NO_FREE_PORT] =
		"Every local port is taken: look for leaked ids with \"rdmacm stats\", or widen net.ipv4.ip_local_port_range.",
	[REASON_NO_ROUTE] =
		"There is no route to {host}[ in VRF {vrf}]: check the address, and \"ip route get {host}[ vrf {vrf}]\".",
	[REASON_NO_NEIGHBOUR] =
		"{host}, or the gateway to it, does not answer ARP or neighbour discovery on {netdev}: check the address, that the host is up, and the cable and VLAN between, with ping and \"ip neighbour\".",
	[REASON_NO_NETDEV] =
		"The RoCE port has no network interface here: check \"rdma link\", and which namespace the interface is in.",
	[REASON_MTU_TOO_SMALL] =
		"The MTU of {netdev} is too small for RoCE's headers and 256 bytes: raise it.",
	[REASON_NO_SOURCE_GID] =
		"The GID table of {link} has no entry of the wanted version for {source}: see \"rdmacm gid\", and whether the table is full.",
	[REASON_GID_SLOT_TOO_HIGH] =
		"The GID entry for {source} is in a slot above 255, which an address handle cannot name: remove addresses that are not needed.",
	[REASON_ROCE_VERSION_MISSING] =
		"The port of {link} lacks the RoCE version that the policy wants for {host}: compare \"rdmacm roce\" with \"rdmacm route {host}\".",
	[REASON_ROCE_V1_NOT_ROUTABLE] =
		"The policy wants RoCE v1 for {host}, which cannot cross the gateway: choose v2 or by-route with \"rdmacm roce\".",
	[REASON_NO_PKEY] =
		"{link} cannot carry a connection to {host}, as it lacks the P_Key that the path needs: use an address of an interface that it serves, which \"rdma link\" lists.",
	[REASON_BAD_PATH] =
		"The path record leads to no usable address: check the GIDs and LIDs that {owner} or the subnet administrator gave.",
	[REASON_BAD_GROUP] =
		"{link} cannot join that address: check that it is a multicast address, and IPv4 on RoCE v2; iWARP has no groups.",
	[REASON_SA_UNKNOWN] =
		"No subnet manager has set up the port of {link}: start one (opensm), and check with \"sminfo\".",
	[REASON_SA_SILENT] =
		"The subnet administrator does not answer: check with \"sminfo\" that the subnet manager runs and is not overloaded.",
	[REASON_SA_REFUSED] =
		"The subnet administrator gave no path or group: either the subnet manager has stopped (\"sminfo\" fails), or it does not know {host} in this partition (\"saquery -p\").",
	[REASON_SA_QUERY_FAILED] =
		"A query could not be sent to the subnet administrator[ ({error})]: check the port with \"ibstat\".",
	[REASON_SERVICE_UNKNOWN] =
		"The subnet administrator has no service record with that ID or name: check with \"saquery -S\" that the server has registered one, in a partition of this port.",
	[REASON_NO_BROADCAST_GROUP] =
		"No IPoIB interface has joined the broadcast group that the id needs: bring {netdev} up.",
	[REASON_GROUP_LOST] =
		"The subnet has changed, and the multicast group is lost: {owner} has to join again.",
	[REASON_NOT_ON_IWARP] =
		"{host} has a proxy or another CM path, and iWARP cannot use one: see \"rdmacm proxy\".",
	[REASON_CM_PATH_UNREACHABLE] =
		"There is no path to the proxy, or to where a redirect points: check \"rdmacm proxy\", and ping that address.",
	[REASON_CM_PATH_OTHER_DEVICE] =
		"The way to the proxy leaves from another device than the data: compare \"rdmacm route\" for both addresses.",
	[REASON_ENDPOINT_NOT_NAMED] =
		"{host} asked us to answer for a device that no listener here is the proxy for: check its \"rdmacm proxy\", and the proxy's list of endpoints.",
	[REASON_NOT_FOR_OTHER] =
		"{owner} answered as a proxy, but the request is for our own device: it should accept as usual.",
	[REASON_PROXY_NO_IDENTITY] =
		"{owner} accepted for another device without naming it: set RDMA_OPTION_CM_PROXY_IDENTITY first.",
	[REASON_PROXY_HAS_QP] =
		"{owner} accepted for another device with a queue pair of its own: pass that device's QP number instead.",
	[REASON_REDIRECT_NOT_ALLOWED] =
		"{peer} redirected the connection, and {owner} does not follow redirects: set RDMA_OPTION_CM_MAX_REDIRECTS, or connect to where it points.",
	[REASON_TOO_MANY_REDIRECTS] =
		"The connection to {peer} was redirected more often than {owner} allows: look for a loop among the servers.",
	[REASON_BAD_REDIRECT] =
		"The redirect from {peer} names no usable port: check that server's configuration.",
	[REASON_ALTERNATE_OTHER_DEVICE] =
		"The alternate path does not end at a port of the queue pair's device: check its GIDs.",
	[REASON_ALTERNATE_MISMATCH] =
		"The alternate path's P_Key or MTU is not the primary's: choose another.",
	[REASON_ALTERNATE_REFUSED] =
		"{peer} refused the alternate path: see \"rdmacm why\" on that host.",
	[REASON_NO_ALTERNATE] =
		"There is no alternate path to migrate to: load one first.",
	[REASON_NOT_ACTIVE_SIDE] =
		"Only the side that connected may propose an alternate path: do it there.",
	[REASON_FOREIGN_PD] =
		"The protection domain belongs to another device than the id: {owner} must allocate it on {link}.",
	[REASON_QP_CREATE_FAILED] =
		"The driver of {link} could not create the queue pair[ ({error})]: compare its sizes with \"ibv_devinfo -v\", and see \"rdma resource\".",
	[REASON_QP_MODIFY_FAILED] =
		"The driver of {link} refused to change the queue pair's state[ ({error})]: see the kernel log.",
	[REASON_QP_UNKNOWN] =
		"The driver of {link} has no queue pair of that number: {owner} must create it before it connects or accepts.",
	[REASON_QKEY_MISMATCH] =
		"The Q_Key is not the one that the id has already: check that both programs use the same port space and key.",
	[REASON_MAD_TRUNCATED] =
		"A connection message came in too short: capture on {link} to find its sender.",
	[REASON_MAD_BAD_HEADER] =
		"A connection message had a wrong version, class or method: capture on {link} to find its sender.",
	[REASON_MAD_UNKNOWN] =
		"A connection message was of an unknown kind: capture on {link} to find its sender.",
	[REASON_MAD_BAD_LENGTH] =
		"A connection message had a length beyond its field: capture on {link} to find its sender.",
	[REASON_MAD_UNEXPECTED] =
		"A message meant nothing in its connection's state, as a late duplicate does: if there are many, check for loss or delay.",
	[REASON_UNKNOWN_COMM_ID] =
		"A message was for a connection that is gone, as after a restart: if there are many, check for loss or delay.",
	[REASON_WRONG_SENDER] =
		"A message about a connection came from another host than its peer, and was ignored: check for a duplicate address or a changed LID.",
	[REASON_WRONG_COMM_ID] =
		"A message from the peer was about another connection, and was ignored: see whether it has restarted.",
	[REASON_WRONG_QPN] =
		"A disconnect named another queue pair than the connection's, and was ignored: see whether the peer has restarted.",
	[REASON_NO_RETURN_PATH] =
		"A message from {host} could not be answered: check the route and the neighbour entry for it.",
	[REASON_TOO_MANY_LOOKUPS] =
		"Too many senders await a neighbour at once, so a message was dropped: check that ARP works, and look for forged sources.",
	[REASON_NO_LISTENER] =
		"{host} asked for {local}, where nothing listens: start the service, or compare with \"rdmacm show state listening\".",
	[REASON_STALE_CONNECTION] =
		"{host} has used a queue pair number again that was still connected, as after a restart, so the old connection was ended: if it did not restart, look for two adapters with one GUID.",
	[REASON_REQ_BAD_TRANSPORT] =
		"{host} asked for a kind of transport that does not exist here: check its queue pair type.",
	[REASON_REQ_BAD_MTU] =
		"{host} asked for an MTU that {link} cannot use: compare the MTUs of both interfaces.",
	[REASON_REQ_BAD_GID] =
		"The request from {host} names other addresses than its packet had: look for address translation between the hosts, or a proxy rule there that points here.",
	[REASON_REQ_BAD_ALTERNATE] =
		"The alternate path in the request from {host} is not usable here: check its GIDs and LIDs.",
	[REASON_IP_HEADER_VERSION] =
		"A request had an IP header of an unknown version: check that the client uses the RDMA connection manager.",
	[REASON_IP_HEADER_ADDRESS] =
		"A request named an address that cannot be a connection's end: check what the client binds and connects to.",
	[REASON_LINK_DOWN] =
		"The link of {netdev} is down: \"ip link show {netdev}\" tells whether it is shut down (set it up) or has no carrier (check the cable and the switch port).",
	[REASON_ASYMMETRIC_ROUTE] =
		"The request from {host} came in on {netdev}, but the reply would leave by another interface: check \"ip route get {host}[ from {source}]\".",
	[REASON_QP_TYPE_MISMATCH] =
		"The listener at {local} serves another queue pair type than {host} asks for: check both programs.",
	[REASON_SERVICE_IN_USE] =
		"Another kernel module listens on that service id: look for it in \"rdmacm status\".",
	[REASON_SERVICE_RESERVED] =
		"The service id is in the range that ib_cm assigns: choose another.",
	[REASON_CONSUMER_REJECTED] =
		"{owner} rejected the connection from {host} to {local}: see its log, and its access rules.",
	[REASON_REQUEST_ABANDONED] =
		"{owner} dropped the request from {host} without an answer: see whether it ended or met an error, in its log.",
	[REASON_SEND_FAILED] =
		"{link} could not send a connection message[ ({error})]: check the port with \"rdma link\", and the kernel log.",
	[REASON_NO_ANSWER] =
		"{peer} did not answer any retransmission of a message: check that it is up, and \"rdmacm why\" on that host.",
	[REASON_CONNECT_TIMEOUT] =
		"{peer} did not answer within the connect timeout: check that it is up, \"rdmacm why\" on that host, and \"rdmacm timeout\" here.",
	[REASON_CONNECT_ABANDONED] =
		"{owner} gave up before {peer} had answered: check that it is up, and \"rdmacm why\" on that host.",
	[REASON_PEER_REJECTED] =
		"{peer} rejected the connection[ with code {code}]: see \"rdmacm why\" on that host, or its log.",
	[REASON_CONNECTION_RESET] =
		"The connection with {peer} was closed abruptly: see whether the program there has ended, and \"rdmacm why\" on that host.",
	[REASON_NEIGHBOUR_CHANGED] =
		"{host} has another MAC address now: expect that after a failover, and otherwise look for a duplicate IP address.",
	[REASON_MTU_MISMATCH] =
		"{host} was accepted with a larger MTU than {link} can carry, and cannot be told to lower it, so its large transfers will fail: give both interfaces the same MTU.",
	[REASON_DRIVER_LISTEN_FAILED] =
		"The driver of {link} cannot listen at {local}[ ({error})]: iWARP shares its ports with TCP, so look for [port {sport}|the port] in \"ss -ltnp\".",
	[REASON_DRIVER_CONNECT_FAILED] =
		"The driver of {link} could not connect to {peer}[ ({error})]: check that TCP gets there, and the kernel log.",
	[REASON_DRIVER_ACCEPT_FAILED] =
		"The driver of {link} could not accept the connection from {host}[ ({error})]: see whether the client had given up, and compare the read depths with \"ibv_devinfo -v\".",
	[REASON_DRIVER_REJECT_FAILED] =
		"The driver of {link} could not send a reject to {host}[ ({error})]: the client has probably gone, which its log shows.",
	[REASON_DRIVER_EVENT_UNEXPECTED] =
		"The driver of {link} reported an event that means nothing in the connection's state: if it repeats, report it to the driver's authors.",
	[REASON_ENDED_BY_DISCONNECT] =
		"{owner} ended the connection to {peer} with a disconnect: if that is unexpected, see its log.",
	[REASON_ENDED_BY_DESTROY] =
		"{owner} ended the connection to {peer} by destroying its id, as happens when a process exits or is killed: if that is unexpected, see its log.",
	[REASON_ENDED_BY_PEER] =
		"{peer} ended the connection: if that is unexpected, see \"rdmacm why ended\" on that host, and the log of its application.",
	[REASON_KILLED] =
		"An administrator of this host ended the connection to {peer} with \"rdmacm kill\": {owner} has to connect again.",
	[REASON_QP_ERROR] =
		"The queue pair to {peer} was already in error when {owner} disconnected, usually because its packets went unacknowledged: see the failed completion in the kernel log, and check the cable, the MTUs and any firewall (\"rdmacm ping {host} {port}\").",
	[REASON_DATA_UNACKNOWLEDGED] =
		"{peer} had stopped acknowledging data when {owner} disconnected: it has crashed or been cut off, or a firewall drops [TCP port {port}|its TCP port] but not \"ping {host}\".",
	[REASON_DISCONNECT_UNANSWERED] =
		"{owner} disconnected, and {peer} did not answer: it has crashed or been cut off, or a firewall drops RDMA but not \"ping {host}\".",
	[REASON_PEER_SILENT] =
		"{peer} stopped answering, so its connection was ended: it has crashed or been cut off, or a firewall drops RDMA but not \"ping {host}\".",
	[REASON_PEER_FORGOT] =
		"{peer} answers, but no longer has the connection, so it was ended here too: that host has restarted, or gave up during an outage (\"rdmacm why ended\" there).",
	[REASON_PROBES_IGNORED] =
		"{peer} has never answered a keepalive probe, so its connections are not watched until it does: either it was dead before the first one (\"rdmacm kill dst {host}\" ends them), or it does not implement SIDR.",
	[REASON_DRIVER_NO_KEEPALIVE] =
		"{link} has a TCP of its own, whose keepalive cannot be set, so the connection to {peer} is not watched: see that adapter's manual for its own.",
	[REASON_LIKELY_PEER_STREAMING] =
		"{peer} answered with other bytes than an iWARP reply, so it is most likely a plain TCP server: check the port number, and who has it with \"ss -ltnp\" on that host.",
	[REASON_LIKELY_STREAMING_OR_STUCK] =
		"No iWARP reply came from {peer} {when}: it is a plain TCP server (\"ss -ltnp\" there names it), or an iWARP application that does not accept (\"rdmacm show\" there lists the request), or TCP does not get through (\"ss -tn\" there has no connection from us).",
	[REASON_LIKELY_REJECT_OR_STREAMING] =
		"{peer} took the TCP connection and then refused iWARP: either its application rejected us (\"rdmacm why\" there says so), or it is a plain TCP server that hung up (\"ss -ltnp\" there names it).",
	[REASON_NEEDS_IWARP] =
		"A socket can be handed only to an iWARP device, which {link} is not: check \"rdmacm route {host}\".",
	[REASON_DRIVER_NO_HANDOFF] =
		"The driver of {link} cannot take over a socket: use one that can, such as siw with this project's patches.",
	[REASON_DRIVER_REFUSED_SOCKET] =
		"The driver of {link} refused the socket[ ({error})]: see the kernel log.",
	[REASON_DRIVER_LACKS_FEATURE] =
		"{link} lacks the CRC or the peer-to-peer start that was asked for: leave that flag out.",
	[REASON_SOCKET_NOT_TCP] =
		"The socket to hand off is not TCP: check the descriptor that {owner} passes.",
	[REASON_SOCKET_NOT_ESTABLISHED] =
		"The socket to hand off is not connected, or is shut down in one direction: see whether the peer has closed it.",
	[REASON_SOCKET_SHARED] =
		"Another descriptor or a running call holds the socket: close its duplicates, also in children, before the handoff.",
	[REASON_SOCKET_LAYERED] =
		"The socket has TLS, a sockmap, repair mode or a locked filter: hand off a plain one.",
	[REASON_SOCKET_OTHER_ADDRESS] =
		"The socket's addresses or namespace are not the id's: resolve the id to the socket's peer.",
	[REASON_SOCKET_UNREAD_BYTES] =
		"The socket has unread bytes: the Initiator must read the last streaming message whole before the handoff.",
	[REASON_MPA_PEER_STREAMING] =
		"{peer} went on with plain TCP after our handoff: check that both programs convert at the same point.",
	[REASON_MPA_WRONG_ROLE] =
		"{peer} took the same role in the handoff as we did: one side must be the Initiator, the other the Responder.",
	[REASON_MPA_BAD_REVISION] =
		"{peer} speaks another revision of MPA: try RDMA_HANDOFF_REVISION_1.",
	[REASON_MPA_BAD_LENGTH] =
		"{peer} sent an MPA frame with an impossible length: capture the TCP connection.",
	[REASON_MPA_EARLY_BYTES] =
		"{peer} sent more bytes before it had our MPA Reply: check that it stops streaming at the handoff.",
	[REASON_MPA_DATA_TOO_LONG] =
		"{peer} sent more private data than an event holds: it must keep to 255 bytes.",
	[REASON_MPA_NO_MARKERS] =
		"{peer} wants MPA markers, and {link} has none: turn them off there.",
	[REASON_MPA_NO_CRC] =
		"{peer} wants MPA CRCs, and {link} has none: turn them off there.",
	[REASON_MPA_NO_RTR] =
		"No ready-to-receive message suits both ends: turn the peer-to-peer start off.",
	[REASON_MPA_IRD_TOO_LOW] =
		"{peer} wants more RDMA Reads at once than {link} serves: lower its initiator depth.",
	[REASON_MPA_PEER_CLOSED] =
		"{peer} closed the connection during the handoff: see its log.",
	[REASON_MPA_TIMEOUT] =
		"{peer} did not take part in the handoff in time: check that it converts too, or raise the handoff's timeout.",
	[REASON_MPA_GIVEN_UP] =
		"{owner} ended the connection during the handoff: see its log.",
	[REASON_DRIVER_TAKE_FAILED] =
		"The driver of {link} could not take over the socket[ ({error})]: check the queue pair's state, and the kernel log.",
	[REASON_MAPPER_UNREACHABLE] =
		"The port mapper could not be reached, so the addresses stay unmapped: check that rdmapmd runs.",
	[REASON_MAPPER_SILENT] =
		"The port mapper did not answer, so the addresses stay unmapped: see the log of rdmapmd.",
	[REASON_MAPPER_REFUSED] =
		"The port mapper refused, so the addresses stay unmapped: see the log of rdmapmd, here and on the peer.",
	[REASON_MAPPER_BAD_MESSAGE] =
		"The port mapper sent a malformed message, which was ignored: check its version.",
	[REASON_SDP_CONNECT_FAILED] =
		"The SDP socket could not be connected to {peer}[ ({error})]: the failure just before this one says why.",
	[REASON_SDP_TCP_FAILED] =
		"The TCP connection that SDP starts with on iWARP failed[ ({error})]: check that TCP gets to {peer}.",
	[REASON_SDP_NOT_MAPPED] =
		"No port mapper vouches for an SDP listener at {peer}: check that rdmapmd runs on both hosts, and \"rdmacm sdp\" there.",
	[REASON_FIREWALL_REFUSED] =
		"This host's firewall would not let a TCP connection with these addresses and ports be made: check \"nft list ruleset\", the service's cgroup, and rp_filter.",
	[REASON_FIREWALL_TRANSFORMS] =
		"This host would put a TCP connection with these addresses and ports through NAT, a proxy or IPsec, which RDMA cannot follow: check \"nft list ruleset\" and \"ip xfrm policy\".",
	[REASON_SDP_OTHER_INTERFACE] =
		"The connection would use another interface than the socket is bound to: check \"ip route get {host}\".",
	[REASON_SDP_PORT_OWNED] =
		"Another user has the TCP port of that number, and so the SDP port too: see \"ss -tane\", or choose another port.",
	[REASON_SDP_PORT_NOT_RESERVED] =
		"The TCP port of that number could not be reserved for the SDP socket[ ({error})]: check that the program may bind it in TCP.",
	[REASON_SDP_TIMEOUT] =
		"The SDP connect to {peer}, or the close, made no progress in time: check that the peer is up and reads.",
	[REASON_SDP_LINK_FAILED] =
		"The queue pair of the SDP socket to {peer} failed: check the link, and whether that host has crashed.",
	[REASON_SDP_PEER_LEFT] =
		"{peer} disconnected without closing the SDP socket in order: see \"rdmacm why\" on that host.",
	[REASON_SDP_PEER_ABORTED] =
		"{peer} reset the SDP socket: see whether its program ended with data unread.",
	[REASON_SDP_DATA_UNREAD] =
		"The SDP socket was closed with data unread, so it was reset as TCP would be: check that the program reads to the end.",
	[REASON_SDP_TOO_MANY_ORPHANS] =
		"{peer} took nothing from a closed SDP socket for a minute while its user was past a share, so it was reset: look for others with \"rdmacm sdp\".",
	[REASON_SDP_MEMORY_LIMIT] =
		"The user's share of SDP's memory is used up: see \"rdmacm sdp\", and raise memory_limit_kb if it needs that many sockets.",
	[REASON_SDP_CONNECTION_LIMIT] =
		"The user's share of the device's QPs is used up, or only the reserve is left: see \"rdmacm sdp\" and \"rdma resource\".",
	[REASON_SDP_CANCEL_IGNORED] =
		"{peer} kept its hold on a sender's memory, so the socket was reset: see whether that host is stuck.",
	[REASON_SDP_SUSPCOMM_REFUSED] =
		"{peer} asked to move the SDP connection, so it was reset: set net.sdp.follow_suspcomm if all peers are trusted.",
	[REASON_SDP_BAD_VERSION] =
		"{peer} speaks another version of SDP: check what it runs.",
	[REASON_SDP_BAD_HELLO] =
		"{peer} began with another message than SDP's Hello, or with terms that cannot work: check that it speaks SDP on that port.",
	[REASON_SDP_BAD_LENGTH] =
		"{peer} sent an SDP message of a wrong length: report it, with a capture, to that implementation's authors.",
	[REASON_SDP_UNKNOWN_MESSAGE] =
		"{peer} sent an unknown SDP message: report it, with a capture, to that implementation's authors.",
	[REASON_SDP_BAD_SEQUENCE] =
		"{peer} sent an SDP message out of sequence: report it, with a capture, to that implementation's authors.",
	[REASON_SDP_BAD_ACK] =
		"{peer} acknowledged what was not sent, or took credit back: report it, with a capture, to that implementation's authors.",
	[REASON_SDP_NO_CREDIT] =
		"{peer} sent without credit: report it, with a capture, to that implementation's authors.",
	[REASON_SDP_UNEXPECTED] =
		"{peer} sent an SDP message that answers nothing: report it, with a capture, to that implementation's authors.",
	[REASON_SDP_BAD_MODE] =
		"{peer} sent what the flow control mode forbids: report it, with a capture, to that implementation's authors.",
	[REASON_SDP_BAD_SIZE] =
		"{peer} named an impossible size: report it, with a capture, to that implementation's authors.",
	[REASON_SDP_BAD_KEY] =
		"{peer} invalidated a key that was not offered: report it, with a capture, to that implementation's authors.",
	[REASON_FOREIGN_CREDENTIALS] =
		"{owner} used an event channel that was opened before a fork, an exec or a change of user, as when a server listens and then daemonizes: run it in the foreground, or have it open the channel afterwards.",
	[REASON_NEEDS_NET_ADMIN] =
		"The option needs CAP_NET_ADMIN: run {owner} with it.",
	[REASON_TOO_MANY_UNREAD] =
		"{owner} has not read the id's earlier events: it must read its event channel.",
	[REASON_COMMAND_TRUNCATED] =
		"A command was shorter than its structure: check that the program uses librdmacm.",
	[REASON_COMMAND_UNKNOWN] =
		"A command is unknown here, as when librdmacm probes for a newer one: if the program fails, compare their versions.",
	[REASON_REPLY_TOO_SMALL] =
		"A command left too little room for its reply: check that the program uses librdmacm.",
	[REASON_BAD_USER_POINTER] =
		"A command pointed to memory that the program does not have: debug the program.",
	[REASON_HANDLE_UNKNOWN] =
		"A command named an id or a group that does not exist: look for a use after its destruction.",
	[REASON_HANDLE_FOREIGN] =
		"A command named an id of another event channel: look for a use during rdma_migrate_id().",
	[REASON_BAD_ADDRESS_SIZE] =
		"An address had the wrong size for its family: check what {owner} passes.",
	[REASON_OPTION_UNKNOWN] =
		"{owner} set an option that is unknown here: compare the versions of its headers and the modules.",
	[REASON_OPTION_SIZE] =
		"{owner} gave an option's value in the wrong size: check its type in the header.",
	[REASON_BAD_DESCRIPTOR] =
		"The descriptor is not an open event channel: check what the program passes to rdma_migrate_id().",
	[REASON_TOO_MANY_IDS] =
		"A user has as many ids as net.rdma_ucm.max_user_ids allows: find who has them with \"rdmacm show\", or raise it.",
	[REASON_TOO_MANY_EVENTS] =
		"The user of {owner} has as many unread events as net.rdma_ucm.max_user_events allows: find the program that does not read its event channel, or raise it.",
	[REASON_TOO_MANY_WRITTEN] =
		"{owner} writes events to its own channel, and its user's unread events have reached half of net.rdma_ucm.max_user_events: find the program that does not read its event channel, or raise it.",
	[REASON_TOO_MANY_GROUPS] =
		"The user of {owner} has joined 16,384 multicast groups, which is the limit: check that its programs leave those that they no longer need.",
	[REASON_SERVICE_NOT_RESOLVED] =
		"The id has no service records: {owner} must wait for ADDRINFO_RESOLVED before it asks for them.",
	[REASON_LIBRARY_FAILED] =
		"librdmacm or libibverbs could not {action}[ ({error})]: check that rdma_ucm is loaded, that \"ibv_devices\" lists {link} (else install its provider library), and the limits in \"ulimit -l\" and \"rdmacm stats\".",
	[REASON_DATA_LOST] =
		"{peer} accepted the connection, but acknowledges no data: look for a firewall or a switch that passes only the packets for QP 1, and check that its application has set its queue pair up.",
	[REASON_LARGE_PACKETS_LOST] =
		"Packets of the path MTU[, {mtu} bytes,] do not reach {host}, though [those of {largest}|empty ones] do, so large transfers will fail: raise the MTU of each switch and router on the way and of the peer's interface, or lower that of {netdev}.",
	[REASON_TRANSFER_FAILED] =
		"{link} connected to itself, but could not transfer data[ ({completion})]: see the kernel log, and the errors in \"rdma statistic\".",
};
