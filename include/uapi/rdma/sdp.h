/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* Sockets Direct Protocol: socket(AF_INET or AF_INET6, SOCK_STREAM, IPPROTO_SDP). */
#ifndef _UAPI_RDMA_SDP_H
#define _UAPI_RDMA_SDP_H

#include <linux/types.h>

#define IPPROTO_SDP	257
#define SOL_SDP		IPPROTO_SDP

/*
 * A hybrid socket is a TCP socket that listens on SDP too, and connects by SDP if it can. Create
 * one with this protocol, or turn any TCP socket that is not connected into one with
 * setsockopt(fd, SOL_TCP, TCP_ULP, SDP_ULP_NAME). If that socket listens already, call listen()
 * again. Where net.sdp.enabled is 0, socket() returns a plain TCP socket, and the option fails
 * with EPROTONOSUPPORT. Without the module they fail, with EPROTONOSUPPORT and ENOENT.
 */
#define IPPROTO_SDP_HYBRID	258
#define SDP_ULP_NAME		"sdp"

/*
 * A port number has one owner across TCP and SDP: bind() and listen() fail with
 * EADDRINUSE if another user has it in either protocol. bind() fails with
 * EADDRNOTAVAIL for an address that no RDMA device serves, such as loopback.
 *
 * These errors of connect(), or of SO_ERROR, mean that there is no SDP at that
 * address, and that TCP is worth a try. socket() fails with EPROTONOSUPPORT until
 * the administrator has loaded the module, and where net.sdp.enabled is 0.
 *
 * ENETUNREACH	no RDMA device of this host can reach the address, or it is loopback
 * EHOSTUNREACH	no neighbour or path was found
 * ECONNREFUSED	the peer has no SDP listener, or no port mapper has named one
 * ETIMEDOUT	nothing answered, as when a RoCE peer has no RDMA device
 * EPERM	this host's firewall refuses that TCP connection, or would put it through NAT
 */

/*
 * An int, 0 or 1, set before connect() or listen(): use iWARP only by way of a
 * port mapper, so that the service's TCP port carries no SDP.
 *
 * connect() on iWARP fails with ECONNREFUSED, having opened no TCP connection,
 * unless the peer's mapper names an SDP listener.
 *
 * listen() does not listen on the TCP port of the same number, so a plain TCP listener
 * of the same user can have that port. The TCP listener must come first, unless
 * it sets SO_REUSEPORT. The SDP socket accepts iWARP connections only while a mapper runs.
 */
#define SDP_MAPPED_ONLY		1

/*
 * An int: milliseconds until connect() fails with ETIMEDOUT, or falls back to TCP. 0 is the
 * default: 75 s, or 2 s before a fallback.
 */
#define SDP_CONNECT_TIMEOUT	2

/*
 * An int: the peer is offered a blocking send of at least this many bytes for RDMA Read, instead
 * of a copy. 0 means never. The default is the sysctl net.sdp.zcopy_threshold, except on siw,
 * where a program has to set this option itself.
 */
#define SDP_ZCOPY_THRESHOLD	3

/* Read only: a struct sdp_info, truncated to the caller's buffer. */
#define SDP_INFO		4

/* An int, an enum sdp_use: what the next connect() or listen() of a hybrid socket uses. */
#define SDP_USE			5

enum sdp_use {
	SDP_USE_BOTH,
	SDP_USE_SDP,
	SDP_USE_TCP,
};

/*
 * Read only, an int: the errno with which SDP failed in a hybrid socket's latest connect() or
 * listen(), so that it uses TCP alone; or 0. EAGAIN means that SDP was not tried, because it has
 * timed out for that host and user in the last 30 s.
 */
#define SDP_FALLBACK_ERROR	6

enum sdp_transport {
	SDP_TRANSPORT_NONE,
	SDP_TRANSPORT_INFINIBAND,
	SDP_TRANSPORT_ROCE,
	SDP_TRANSPORT_IWARP,
};

#define SDP_DEVICE_NAME_SIZE	64

/**
 * struct sdp_info - one socket; later versions may add to the end
 * @sent_copied: payload bytes sent in messages
 * @sent_by_read: payload bytes that the peer has fetched by RDMA Read
 * @received_copied: payload bytes that came in messages
 * @received_by_read: payload bytes that we have fetched by RDMA Read
 * @device: the RDMA device's name; empty for a listener and before a connection
 * @transport: enum sdp_transport; NONE if @device is empty
 * @port: the number of the device's port
 * @tcp_port: where a listener takes iWARP connections, in host order, or 0
 * @qp_num: the local queue pair
 * @send_credits: how many messages we may send now
 * @posted_buffers: how many messages we can receive now
 * @buffer_size: the size of the longest message that we can receive
 * @peer_buffer_size: the size of the longest message that we may send
 *
 * sock_diag lists the sockets of a namespace: dump SOCK_DIAG_BY_FAMILY, once for
 * each family, with a struct inet_diag_req_v2 and the u32 attribute
 * INET_DIAG_REQ_PROTOCOL set to IPPROTO_SDP. It ends with ENOENT if the module is
 * not loaded. States, addresses, queues, uid and inode are as TCP's in struct
 * inet_diag_msg, and this struct is its INET_DIAG_INFO, if idiag_ext asks.
 */
struct sdp_info {
	__aligned_u64 sent_copied;
	__aligned_u64 sent_by_read;
	__aligned_u64 received_copied;
	__aligned_u64 received_by_read;
	char device[SDP_DEVICE_NAME_SIZE];
	__u8 transport;
	__u8 port;
	__u16 tcp_port;
	__u32 qp_num;
	__u32 send_credits;
	__u32 posted_buffers;
	__u32 buffer_size;
	__u32 peer_buffer_size;
};

/*
 * A namespace's totals, which outlast its sockets: a name, white space and a
 * decimal number on each line. Later versions may add lines.
 *
 * ActiveOpens, PassiveOpens		connections that were established
 * AttemptFails				connects that failed
 * ListenDrops				requests refused for a full backlog
 * Resets				connections that ended in an error
 * ProtocolErrors			connections among those whose peer broke the protocol
 * BytesSentCopied, BytesSentByRead,
 * BytesReceivedCopied, BytesReceivedByRead	as in struct sdp_info
 * Fallbacks				connects of hybrid sockets that went on by TCP
 */
#define SDP_COUNTERS_FILE	"/proc/net/sdpstat"

#endif /* _UAPI_RDMA_SDP_H */
