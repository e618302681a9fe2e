/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The descriptor of a port space: all that differs between RDMA_PS_TCP, RDMA_PS_UDP and the
 * rest.
 */
#ifndef RDMA_CM_PORT_SPACE_H
#define RDMA_CM_PORT_SPACE_H

#include "transport/ip_header.h"

/**
 * struct rcm_port_space - how the ids of one port space behave; constant
 * @number: the RDMA_PS_* value, or 0 for a space that we do not know
 * @ip_header: where a request's private data has the IP addresses
 * @qkey: the default Q_Key of datagram ids
 * @mgid_signature: if not 0, replaces the second byte of IPoIB's signature in
 *	multicast GIDs, so that the groups are not IPoIB's
 * @infiniband_only: an id cannot be bound to a RoCE or iWARP port
 * @shares_ipoib_groups: the Q_Key is that of IPoIB's broadcast group, and a join
 *	asks for the same MTU, rate and hop limit as IPoIB does
 * @avoids_tcp_ports: an ephemeral port is, if possible, one that TCP does not use
 * @tcp_bind_rules: bind has TCP's errnos, and TCP's rule for privileged ports
 * @consumer_sends_rtu: a REP is always a CONNECT_RESPONSE, even if the id has a QP
 * @iwarp_by_handoff: a listener does not listen on iWARP devices, because the
 *	consumer accepts TCP connections itself and hands them off
 * @peer_matches_path: on RoCE, a request is refused unless the peer's IP address
 *	in its private data is the GID of its path
 * @clients_fall_back: clients try it before TCP, so it is normal that a request
 *	finds no listener
 * @socket_owner: if the ids stand for sockets, the owner that the journal shows
 */
struct rcm_port_space {
	u16 number;
	const struct rcm_ip_header_format *ip_header;
	u32 qkey;
	u8 mgid_signature;
	bool infiniband_only;
	bool shares_ipoib_groups;
	bool avoids_tcp_ports;
	bool tcp_bind_rules;
	bool consumer_sends_rtu;
	bool iwarp_by_handoff;
	bool peer_matches_path;
	bool clients_fall_back;
	const char *socket_owner;
};

/* @number may be the upper 48 bits of a service ID. Never returns NULL. */
const struct rcm_port_space *rcm_port_space(u64 number);

#endif /* RDMA_CM_PORT_SPACE_H */
