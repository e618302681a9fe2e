/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every reason for which the connection manager fails a call, drops a message or ends a
 * connection. There is no include guard: each user defines CM_REASON(name, origin) to turn the
 * list into what it needs.
 *
 * The origin says where the evidence points, and is reported with the failure:
 *
 *	LOCAL     to this host
 *	REMOTE    to the peer, the network or the subnet administrator
 *	BY_ERRNO  to either; cm_reason_is_remote() decides by the errno
 *
 * To add a reason, add a row anywhere below, pass CM_REASON_name where the failure happens,
 * and give it a sentence in tools/rdmacm/reasons.c. Names are stable; the order means nothing,
 * except that NONE is first.
 */

/* Any layer */
CM_REASON(NONE, LOCAL),
CM_REASON(NO_MEMORY, LOCAL),
CM_REASON(WRONG_STATE, LOCAL),			/* the id's state does not allow the call */
CM_REASON(DATA_TOO_LONG, LOCAL),		/* private data exceeds the message's field */
CM_REASON(BAD_QP_TYPE, LOCAL),			/* the call does not apply to this QP type */
CM_REASON(BAD_QP_STATE, LOCAL),			/* no attributes lead to that QP state */
CM_REASON(BAD_VALUE, LOCAL),			/* an option or parameter is out of range */
CM_REASON(ALREADY_SET, LOCAL),			/* the option can be set only once */
CM_REASON(NO_PARAMETERS, LOCAL),		/* the call needs connection parameters */
CM_REASON(DEVICE_REMOVED, LOCAL),
CM_REASON(BACKLOG_FULL, LOCAL),			/* too many requests wait at the listener */
CM_REASON(REQUEST_HELD, LOCAL),			/* over the backlog; delivered when there is room */
CM_REASON(NEEDS_INFINIBAND, LOCAL),		/* the call does not apply to this link layer */

/* Addresses, ports and routes */
CM_REASON(BAD_FAMILY, LOCAL),			/* not AF_INET, AF_INET6 or AF_IB */
CM_REASON(FAMILY_MISMATCH, LOCAL),		/* source and destination families differ */
CM_REASON(NO_SCOPE, LOCAL),			/* a link-local address names no interface */
CM_REASON(ADDRESS_NOT_LOCAL, LOCAL),
CM_REASON(SOURCE_OUTSIDE_VRF, LOCAL),		/* a bind would find that address elsewhere */
CM_REASON(NO_RDMA_PORT, LOCAL),			/* no RDMA port serves that local address */
CM_REASON(NO_LOOPBACK_PORT, LOCAL),		/* no port can connect to itself */
CM_REASON(NO_QP1, LOCAL),			/* ib_cm could not open QP 1 on the port */
CM_REASON(QP1_IN_ERROR, LOCAL),			/* it was opened, and has stopped since */
CM_REASON(OMNI_PATH, LOCAL),			/* Omni-Path ports are not supported */
CM_REASON(NO_DEVICE_YET, LOCAL),		/* the id is not bound to a device */
CM_REASON(BAD_PORT_SPACE, LOCAL),		/* unknown, or not served by this port */
CM_REASON(PORT_IN_USE, LOCAL),
CM_REASON(PORT_WILDCARD_CLASH, LOCAL),		/* in use, and one address is a wildcard */
CM_REASON(PORT_PRIVILEGED, LOCAL),		/* needs CAP_NET_BIND_SERVICE */
CM_REASON(NO_FREE_PORT, LOCAL),
CM_REASON(NO_ROUTE, LOCAL),
CM_REASON(NO_NEIGHBOUR, REMOTE),		/* ARP or neighbour discovery got no answer */
CM_REASON(NO_NETDEV, LOCAL),			/* RoCE needs an interface and has none */
CM_REASON(MTU_TOO_SMALL, LOCAL),
CM_REASON(NO_SOURCE_GID, LOCAL),
CM_REASON(GID_SLOT_TOO_HIGH, LOCAL),		/* an address handle cannot hold the GID index */
CM_REASON(ROCE_VERSION_MISSING, LOCAL),		/* the port lacks the policy's RoCE version */
CM_REASON(ROCE_V1_NOT_ROUTABLE, LOCAL),		/* the policy wants RoCE v1 through a gateway */
CM_REASON(NO_PKEY, LOCAL),			/* the port is no member of the partition */
CM_REASON(BAD_PATH, LOCAL),			/* the path record yields no address handle */
CM_REASON(BAD_GROUP, LOCAL),			/* not a multicast address that the port can join */

/* The subnet administrator */
CM_REASON(SA_UNKNOWN, REMOTE),			/* no subnet manager has set the port up */
CM_REASON(SA_SILENT, REMOTE),
CM_REASON(SA_REFUSED, REMOTE),			/* the SA knows no such path or group */
CM_REASON(SA_QUERY_FAILED, LOCAL),		/* the query could not be sent */
CM_REASON(SERVICE_UNKNOWN, REMOTE),		/* the SA has no such service record */
CM_REASON(NO_BROADCAST_GROUP, LOCAL),		/* no IPoIB interface has joined one for the id */
CM_REASON(GROUP_LOST, REMOTE),			/* the subnet has changed; join again */

/* A CM path that is separate from the data path */
CM_REASON(NOT_ON_IWARP, LOCAL),			/* CM messages are part of the TCP connection */
CM_REASON(CM_PATH_UNREACHABLE, REMOTE),		/* no path to the CM or the redirect target */
CM_REASON(CM_PATH_OTHER_DEVICE, LOCAL),		/* the CM path and the data need one device */
CM_REASON(ENDPOINT_NOT_NAMED, LOCAL),		/* we are no proxy for the requested device */
CM_REASON(NOT_FOR_OTHER, LOCAL),		/* the request is for our own device */
CM_REASON(PROXY_NO_IDENTITY, LOCAL),		/* a proxy's accept needs the device's CA GUID */
CM_REASON(PROXY_HAS_QP, LOCAL),			/* the queue pair has to be the other device's */
CM_REASON(REDIRECT_NOT_ALLOWED, REMOTE),
CM_REASON(TOO_MANY_REDIRECTS, REMOTE),
CM_REASON(BAD_REDIRECT, LOCAL),			/* it names no usable port */

/* Alternate paths */
CM_REASON(ALTERNATE_OTHER_DEVICE, LOCAL),	/* not on a port of the QP's device */
CM_REASON(ALTERNATE_MISMATCH, LOCAL),		/* its P_Key or MTU is not the primary's */
CM_REASON(ALTERNATE_REFUSED, REMOTE),		/* the status is the APR's */
CM_REASON(NO_ALTERNATE, LOCAL),			/* there is none to migrate to */
CM_REASON(NOT_ACTIVE_SIDE, LOCAL),		/* only the active side may propose one */

/* Queue pairs */
CM_REASON(FOREIGN_PD, LOCAL),			/* the PD belongs to another device */
CM_REASON(QP_CREATE_FAILED, LOCAL),
CM_REASON(QP_MODIFY_FAILED, LOCAL),
CM_REASON(QP_UNKNOWN, LOCAL),			/* the driver has no QP of that number */
CM_REASON(QKEY_MISMATCH, LOCAL),

/* Messages that arrive */
CM_REASON(MAD_TRUNCATED, LOCAL),
CM_REASON(MAD_BAD_HEADER, LOCAL),		/* wrong version, class or method */
CM_REASON(MAD_UNKNOWN, LOCAL),			/* no such CM attribute */
CM_REASON(MAD_BAD_LENGTH, LOCAL),		/* an inner length exceeds its field */
CM_REASON(MAD_UNEXPECTED, LOCAL),		/* not valid in the id's state */
CM_REASON(UNKNOWN_COMM_ID, LOCAL),
CM_REASON(WRONG_SENDER, LOCAL),			/* not from the connection's peer */
CM_REASON(WRONG_COMM_ID, LOCAL),		/* from the peer, about another connection */
CM_REASON(WRONG_QPN, LOCAL),
CM_REASON(NO_RETURN_PATH, LOCAL),		/* there is no reply path to the sender */
CM_REASON(TOO_MANY_LOOKUPS, LOCAL),		/* too many neighbour lookups are pending */

/* Requests that we refuse */
CM_REASON(NO_LISTENER, LOCAL),
CM_REASON(STALE_CONNECTION, REMOTE),		/* the peer's QP is already connected */
CM_REASON(REQ_BAD_TRANSPORT, REMOTE),
CM_REASON(REQ_BAD_MTU, REMOTE),
CM_REASON(REQ_BAD_GID, REMOTE),			/* the path is not the one the packet took */
CM_REASON(REQ_BAD_ALTERNATE, REMOTE),
CM_REASON(IP_HEADER_VERSION, REMOTE),
CM_REASON(IP_HEADER_ADDRESS, REMOTE),		/* an address that cannot be an endpoint */
CM_REASON(LINK_DOWN, LOCAL),
CM_REASON(ASYMMETRIC_ROUTE, LOCAL),		/* the reverse route uses another interface */
CM_REASON(QP_TYPE_MISMATCH, LOCAL),		/* the listener serves another QP type */
CM_REASON(SERVICE_IN_USE, LOCAL),
CM_REASON(SERVICE_RESERVED, LOCAL),		/* in the range that ib_cm assigns */
CM_REASON(CONSUMER_REJECTED, LOCAL),
CM_REASON(REQUEST_ABANDONED, LOCAL),		/* destroyed without an accept or reject */

/* Connections that fail */
CM_REASON(SEND_FAILED, LOCAL),
CM_REASON(NO_ANSWER, REMOTE),			/* every retransmission timed out */
CM_REASON(CONNECT_TIMEOUT, REMOTE),		/* the id's or the namespace's timeout expired */
CM_REASON(CONNECT_ABANDONED, REMOTE),		/* the id was destroyed before a response */
CM_REASON(PEER_REJECTED, REMOTE),
CM_REASON(CONNECTION_RESET, REMOTE),		/* iWARP: reset, or closed before the reply */
CM_REASON(NEIGHBOUR_CHANGED, REMOTE),		/* the peer's MAC address has changed */
CM_REASON(MTU_MISMATCH, REMOTE),		/* accepted, but the peer's MTU exceeds ours */
CM_REASON(DRIVER_LISTEN_FAILED, LOCAL),
CM_REASON(DRIVER_CONNECT_FAILED, BY_ERRNO),
CM_REASON(DRIVER_ACCEPT_FAILED, LOCAL),
CM_REASON(DRIVER_REJECT_FAILED, LOCAL),
CM_REASON(DRIVER_EVENT_UNEXPECTED, LOCAL),

/* Established connections that end. The first three are no failures, and are not counted. */
CM_REASON(ENDED_BY_DISCONNECT, LOCAL),
CM_REASON(ENDED_BY_DESTROY, LOCAL),		/* without a disconnect, as at a process's exit */
CM_REASON(ENDED_BY_PEER, REMOTE),
CM_REASON(KILLED, LOCAL),			/* by the administrator */
CM_REASON(QP_ERROR, REMOTE),			/* the QP had failed before the disconnect */
CM_REASON(DATA_UNACKNOWLEDGED, REMOTE),		/* iWARP: TCP was retransmitting at the end */
CM_REASON(DISCONNECT_UNANSWERED, REMOTE),

/* Keepalive */
CM_REASON(PEER_SILENT, REMOTE),
CM_REASON(PEER_FORGOT, REMOTE),			/* it answers, but does not have the connection */
CM_REASON(PROBES_IGNORED, REMOTE),		/* it has never answered, so it is not watched */
CM_REASON(DRIVER_NO_KEEPALIVE, LOCAL),		/* iWARP: the adapter has a TCP of its own */

/* After DRIVER_CONNECT_FAILED: what its errno suggests, as the driver ran MPA */
CM_REASON(LIKELY_PEER_STREAMING, REMOTE),	/* the response was no MPA Reply */
CM_REASON(LIKELY_STREAMING_OR_STUCK, REMOTE),	/* no response: the server may await more */
CM_REASON(LIKELY_REJECT_OR_STREAMING, REMOTE),	/* a reject, or a close on the Request */

/* A socket handoff that is refused; the socket stays as it was */
CM_REASON(NEEDS_IWARP, LOCAL),
CM_REASON(DRIVER_NO_HANDOFF, LOCAL),
CM_REASON(DRIVER_REFUSED_SOCKET, LOCAL),
CM_REASON(DRIVER_LACKS_FEATURE, LOCAL),		/* CRC or a peer-to-peer start */
CM_REASON(SOCKET_NOT_TCP, LOCAL),
CM_REASON(SOCKET_NOT_ESTABLISHED, LOCAL),	/* or shut down in either direction */
CM_REASON(SOCKET_SHARED, LOCAL),		/* another descriptor or a call is using it */
CM_REASON(SOCKET_LAYERED, LOCAL),		/* TLS, sockmap, repair mode, a locked filter */
CM_REASON(SOCKET_OTHER_ADDRESS, LOCAL),		/* its addresses or netns are not the id's */
CM_REASON(SOCKET_UNREAD_BYTES, LOCAL),		/* at an Initiator */

/* MPA fails on a socket that was handed off; the connection is closed */
CM_REASON(MPA_PEER_STREAMING, REMOTE),		/* its bytes are not MPA */
CM_REASON(MPA_WRONG_ROLE, REMOTE),		/* a Request for a Reply, or the reverse */
CM_REASON(MPA_BAD_REVISION, REMOTE),
CM_REASON(MPA_BAD_LENGTH, REMOTE),
CM_REASON(MPA_EARLY_BYTES, REMOTE),		/* data after a Request, before the Reply */
CM_REASON(MPA_DATA_TOO_LONG, REMOTE),		/* more private data than an event holds */
CM_REASON(MPA_NO_MARKERS, REMOTE),		/* the peer wants them; the device has none */
CM_REASON(MPA_NO_CRC, REMOTE),			/* the peer wants it; the device has none */
CM_REASON(MPA_NO_RTR, REMOTE),			/* no ready-to-receive message suits both */
CM_REASON(MPA_IRD_TOO_LOW, REMOTE),		/* the peer wants more Reads than we serve */
CM_REASON(MPA_PEER_CLOSED, REMOTE),
CM_REASON(MPA_TIMEOUT, REMOTE),
CM_REASON(MPA_GIVEN_UP, LOCAL),			/* by a disconnect or destroy */
CM_REASON(DRIVER_TAKE_FAILED, LOCAL),

/* The iWARP port mapper; after each of these the addresses stay unmapped */
CM_REASON(MAPPER_UNREACHABLE, LOCAL),
CM_REASON(MAPPER_SILENT, LOCAL),
CM_REASON(MAPPER_REFUSED, LOCAL),
CM_REASON(MAPPER_BAD_MESSAGE, LOCAL),

/* The host's rules for the TCP connection that has the same addresses and ports */
CM_REASON(FIREWALL_REFUSED, LOCAL),
CM_REASON(FIREWALL_TRANSFORMS, LOCAL),		/* NAT, a transparent proxy or IPsec */

/* SDP: a socket that cannot be connected, or is reset */
CM_REASON(SDP_CONNECT_FAILED, LOCAL),		/* rdma_cm has recorded the cause */
CM_REASON(SDP_TCP_FAILED, LOCAL),		/* iWARP: TCP failed before the Hello */
CM_REASON(SDP_NOT_MAPPED, LOCAL),		/* iWARP: no port mapper knows the listener */
CM_REASON(SDP_OTHER_INTERFACE, LOCAL),		/* the socket is bound to another interface */
CM_REASON(SDP_PORT_OWNED, LOCAL),		/* another user has that TCP port */
CM_REASON(SDP_PORT_NOT_RESERVED, LOCAL),	/* TCP refuses that port for another cause */
CM_REASON(SDP_TIMEOUT, LOCAL),			/* of a connect, or of a stalled close */
CM_REASON(SDP_LINK_FAILED, LOCAL),		/* the QP failed; status: ib_wc_status or errno */
CM_REASON(SDP_PEER_LEFT, REMOTE),		/* a disconnect before both had sent DisConn */
CM_REASON(SDP_PEER_ABORTED, REMOTE),
CM_REASON(SDP_DATA_UNREAD, LOCAL),		/* at a close, or after it */
CM_REASON(SDP_TOO_MANY_ORPHANS, LOCAL),		/* or the user is over another quota */
CM_REASON(SDP_MEMORY_LIMIT, LOCAL),		/* the user's memory quota is used up */
CM_REASON(SDP_CONNECTION_LIMIT, LOCAL),		/* the user's or the device's limit */
CM_REASON(SDP_CANCEL_IGNORED, REMOTE),		/* the peer ignored a SrcAvailCancel */
CM_REASON(SDP_SUSPCOMM_REFUSED, REMOTE),	/* the peer wants us to connect to it anew */

/* SDP: a peer that breaks the protocol */
CM_REASON(SDP_BAD_VERSION, REMOTE),
CM_REASON(SDP_BAD_HELLO, REMOTE),		/* another message, or terms that cannot work */
CM_REASON(SDP_BAD_LENGTH, REMOTE),
CM_REASON(SDP_UNKNOWN_MESSAGE, REMOTE),
CM_REASON(SDP_BAD_SEQUENCE, REMOTE),
CM_REASON(SDP_BAD_ACK, REMOTE),			/* acks unsent data, or withdraws credit */
CM_REASON(SDP_NO_CREDIT, REMOTE),
CM_REASON(SDP_UNEXPECTED, REMOTE),		/* not valid in the socket's state */
CM_REASON(SDP_BAD_MODE, REMOTE),		/* a change or a message that the mode forbids */
CM_REASON(SDP_BAD_SIZE, REMOTE),		/* of a buffer, or of a completed read */
CM_REASON(SDP_BAD_KEY, REMOTE),			/* invalidates a key that was not advertised */

/* Commands from userspace */
CM_REASON(FOREIGN_CREDENTIALS, LOCAL),		/* the file was opened by someone else */
CM_REASON(NEEDS_NET_ADMIN, LOCAL),
CM_REASON(TOO_MANY_UNREAD, LOCAL),		/* the id's earlier results have not been read */
CM_REASON(COMMAND_TRUNCATED, LOCAL),
CM_REASON(COMMAND_UNKNOWN, LOCAL),
CM_REASON(REPLY_TOO_SMALL, LOCAL),
CM_REASON(BAD_USER_POINTER, LOCAL),
CM_REASON(HANDLE_UNKNOWN, LOCAL),
CM_REASON(HANDLE_FOREIGN, LOCAL),		/* it belongs to another open file */
CM_REASON(BAD_ADDRESS_SIZE, LOCAL),
CM_REASON(OPTION_UNKNOWN, LOCAL),
CM_REASON(OPTION_SIZE, LOCAL),
CM_REASON(BAD_DESCRIPTOR, LOCAL),		/* not an open rdma_cm file */
CM_REASON(TOO_MANY_IDS, LOCAL),			/* the user's limit on ids */
CM_REASON(TOO_MANY_EVENTS, LOCAL),		/* the user's limit on unread events */
CM_REASON(TOO_MANY_WRITTEN, LOCAL),		/* half of that, for events that it writes itself */
CM_REASON(TOO_MANY_GROUPS, LOCAL),		/* the user's limit on multicast groups */
CM_REASON(SERVICE_NOT_RESOLVED, LOCAL),		/* the id has no service records to query */
