/* SPDX-License-Identifier: GPL-2.0 */
/* The SDP socket, and its queues. */
#ifndef SDP_SOCK_H
#define SDP_SOCK_H

#include <cm_common/rdma_cm_exports.h>
#include <compat/kernel.h>
#include <linux/ipv6.h>
#include <net/inet_sock.h>
#include <net/tcp_states.h>
#include <rdma/rdma_cm_sdp.h>
#include <rdma/sdp.h>

#include "address.h"
#include "quota.h"
#include "state.h"
#include "trace.h"

struct sdp_cm;
struct sdp_hybrid;
struct sdp_iwarp_connect;
struct sdp_tcp_listener;
struct sdp_link;
struct sdp_tcp;

#define SDP_TINY_BUFFER		256U
#define SDP_SMALL_BUFFER	4096U
/* Whole pages, since on iWARP one MR has to cover all the buffers of an RDMA Read. */
#define SDP_LARGE_BUFFER	((u32)ALIGN(SZ_32K, PAGE_SIZE))

/* A peer decides when we need memory, so an allocation must never start the OOM killer. */
#define SDP_GFP			(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/**
 * struct sdp_buffer - physically contiguous memory for stream data
 * @node: in a queue, in the list of posted receives, or in the cache
 * @data: the memory
 * @dma: its DMA address, while it is posted as a receive
 * @size: SDP_SMALL_BUFFER or SDP_LARGE_BUFFER, or SDP_TINY_BUFFER to receive from a dormant peer
 * @start: the offset of the first byte that is still needed
 * @sent: in the tx_queue, the offset of the first byte that has not been posted
 * @end: the offset just past the last byte
 *
 * The socket's lock guards all fields.
 */
struct sdp_buffer {
	struct list_head node;
	u8 *data;
	u64 dma;
	u32 size;
	u32 start;
	u32 sent;
	u32 end;
};

/**
 * struct sdp_tx_queue - the data that userspace has written, until its send completes
 * @buffers: the buffers, oldest first; their memory is counted in sk_wmem_queued
 * @next: the first buffer that has unsent bytes, or NULL
 * @written: the position just past the last byte written
 * @sent: the position up to which data has been posted
 * @completed: the position up to which sends have completed
 * @tcp_unacked: at most this many of the completed bytes are unacknowledged in the host's TCP
 * @pushed: data before this position is sent without waiting for more
 * @urgent_end: the position just past the urgent byte
 * @urgent: there is an urgent byte that has not been sent
 * @urgent_announced: OOB_PENDING has been sent for it
 * @more: the last sendmsg() had MSG_MORE
 *
 * Positions count copied bytes only, and wrap. The socket's lock guards all fields.
 */
struct sdp_tx_queue {
	struct list_head buffers;
	struct sdp_buffer *next;
	u32 written;
	u32 sent;
	u32 completed;
	u32 tcp_unacked;
	u32 pushed;
	u32 urgent_end;
	bool urgent;
	bool urgent_announced;
	bool more;
};

enum sdp_urgent_state {
	SDP_NOT_URGENT,
	SDP_URGENT_UNREAD,
	SDP_URGENT_READ,
};

/**
 * struct sdp_rx_queue - the data that userspace has yet to read
 * @buffers: the buffers, oldest first
 * @memory: their total sdp_buffer_truesize()
 * @queued: the position just past the last byte received
 * @published: the position up to which readers can see the data
 * @consumed: the position up to which it has been read
 * @urgent_mark: the position of the urgent byte
 * @urgent_state: enum sdp_urgent_state
 * @urgent_byte: a copy of that byte, for MSG_OOB
 * @urgent_announced: the peer has sent OOB_PENDING, and the byte has not arrived yet
 * @under_pressure: memory was under pressure when we last looked
 *
 * Positions wrap. The socket's lock guards all fields, but poll() reads some without it.
 */
struct sdp_rx_queue {
	struct list_head buffers;
	u32 memory;
	u32 queued;
	u32 published;
	u32 consumed;
	u32 urgent_mark;
	u8 urgent_state;
	u8 urgent_byte;
	bool urgent_announced;
	bool under_pressure;
};

/**
 * struct sdp_accept_queue - a listener's connect requests, and its children until accept()
 * @lock: guards the fields from @requests to @nr_children. CM handlers, and children that hold
 *	their own socket lock, take it.
 * @requests: the struct sdp_cm of the requests that the work item has not seen yet
 * @connecting: the children whose connection is being set up
 * @ready: the children that accept() can return; sk_ack_backlog counts them
 * @nr_children: how many children are on those two lists
 * @deferred: the requests that wait for room in the backlog; guarded by the socket's lock
 * @nr_requests: how many requests are on @requests and @deferred
 */
struct sdp_accept_queue {
	spinlock_t lock;		/* see above */
	struct list_head requests;
	struct list_head connecting;
	struct list_head ready;
	u32 nr_children;
	struct list_head deferred;
	atomic_t nr_requests;
};

/* The comment at the top of timer.c explains each of these. */
enum sdp_timer {
	SDP_TIMER_STATE,
	SDP_TIMER_CORK,
	SDP_TIMER_IDLE,
	SDP_TIMER_DORMANT,
	SDP_TIMER_KEEPALIVE,
	SDP_TIMER_USER,
	SDP_TIMER_TCP_ACK,
	SDP_TIMER_RETRY,
	SDP_TIMERS
};

/* The atomic bits of sdp_sock.flags. */
enum sdp_flag {
	/* a completion, space in the rx_queue, or a child is ready */
	SDP_NEEDS_PROGRESS,
	SDP_CHILD_ABORTED,		/* the socket is a child that will never be accepted */
};

/*
 * Socket options; 0 stands for the default in the keep_* fields and the timeouts. An accepted
 * socket inherits its listener's. The socket's lock guards them.
 */
struct sdp_options {
	u32 connect_timeout_ms;
	u32 user_timeout_ms;
	u32 zcopy_threshold;
	u32 keep_idle;
	u32 keep_interval;
	u32 keep_count;
	bool zcopy_explicit;	/* the application has set SDP_ZCOPY_THRESHOLD */
	bool mapped_only;
	bool nodelay;
	bool cork;
};

/**
 * struct sdp_sock - an SDP socket
 * @inet: the generic part
 * @enabled: SDP was enabled in the namespace; if not, socket() fails and nothing else is set up
 * @options: the socket options
 * @memcg: the memory cgroup that the buffers are charged to; constant
 * @quota: the user's accounts; constant
 * @state: enum sdp_state; changed only by sdp_step()
 * @bound: bind() or listen() has bound the socket to @local
 * @accepted: the connection came through a listener
 * @was_connected: the socket has been ESTABLISHED since it was last IDLE
 * @sends_complete_in_tcp: a send completes once @host_tcp has queued it, as on siw
 * @orphan: no process has the socket open
 * @reaped: the orphan has reached CLOSED, and its initial reference is being dropped
 * @is_shared_listener: it takes the requests for the hybrid listeners of an address; constant
 * @may_fall_back: it is trying SDP for a hybrid socket that can use TCP instead
 * @index: the socket's index in the namespace's table; constant
 * @flags: atomic bits of enum sdp_flag
 * @hybrid: NULL unless this is the SDP half of a hybrid socket; constant
 * @tcp_half: the other half, with a reference; constant
 * @option_store: a TCP socket for the options that mean nothing to SDP, or NULL; set once
 * @local: the local address
 * @target: the peer's address, for the connection that is being set up
 * @bind_cred: the credentials of bind(), with which the port of @local is bound again
 * @owner_cred: the owner of its TCP sockets, recorded at connect(), listen() or accept()
 * @host_tcp: on iWARP, the latest of those sockets, with a reference. It is replaced only while the
 *	socket has no connection.
 * @work: handles CM events and timers, and polls when @callers is 0
 * @callers: how many tasks are in a call on the socket; they poll in place of @work
 * @wait: where those tasks sleep
 * @timers: a bit for each enum sdp_timer that is set
 * @deadlines: when each of them expires, in jiffies
 * @stalled_since: when the state began or the peer last accepted data, in jiffies
 * @stalled_bytes: how many bytes were undelivered at that time
 * @progress_at: for TCP_USER_TIMEOUT, when the peer was last seen to take data, in jiffies
 * @progress_bytes: how many bytes it had taken by then; wraps
 * @cm: the id that holds the port. It has the connection too, unless @handoff_cm does.
 * @iwarp_connect: on iWARP, the connect in progress
 * @handoff_cm: on iWARP, the id that has the connection on the connecting side
 * @tcp: on iWARP, the TCP socket until it is handed off
 * @tcp_listener: a listener's TCP side, for iWARP
 * @tcp_port: the port of its TCP socket, or 0; also read without the lock
 * @link: the connection's QP and protocol state, or NULL
 * @hello: in a child, the Hello that its peer sent
 * @accept_queue: a listener's requests and children
 * @parent: a child's listener, until the child is accepted
 * @child_node: in the parent's accept queue; guarded by that queue's lock
 * @tx_queue: the data to be sent
 * @rx_queue: the data to be read
 * @buffer_cache: unused buffers, small and large
 * @buffer_cache_bytes: their total size
 * @sent_copied: bytes sent in Send messages
 * @sent_by_read: bytes that the peer has fetched by RDMA Read
 * @received_copied: bytes received in Send messages
 * @received_by_read: bytes that we have fetched by RDMA Read
 *
 * The socket's lock guards every field that does not say otherwise, and what those fields point to.
 * It is taken only in process context, and is never held while a user page is faulted in. No
 * callback from a lower layer takes it: callbacks record their event and queue @work. So any id may
 * be destroyed under the lock.
 *
 * The socket has one reference from its creation until it is both an orphan and CLOSED. Others are
 * held by @work while it is queued, by the timer, by a link until it is freed, and on a listener by
 * each child that has not been accepted.
 */
struct sdp_sock {
	struct inet_sock inet;
	bool enabled;
	struct sdp_options options;
	struct mem_cgroup *memcg;
	struct sdp_quota quota;

	/* sdp_sock_clone() zeroes a child from here on. */
	u8 state;
	bool bound;
	bool accepted;
	bool was_connected;
	bool sends_complete_in_tcp;
	bool orphan;
	bool reaped;
	bool is_shared_listener;
	bool may_fall_back;
	u32 index;
	unsigned long flags;
	struct sdp_hybrid *hybrid;
	struct sock *tcp_half;
	struct socket *option_store;
	union sdp_address local;
	union sdp_address target;
	const struct cred *bind_cred;
	const struct cred *owner_cred;
	struct sock *host_tcp;

	struct work_struct work;
	atomic_t callers;
	wait_queue_head_t wait;
	unsigned long timers;
	unsigned long deadlines[SDP_TIMERS];
	unsigned long stalled_since;
	u32 stalled_bytes;
	unsigned long progress_at;
	u32 progress_bytes;

	struct sdp_cm *cm;
	struct sdp_iwarp_connect *iwarp_connect;
	struct sdp_cm *handoff_cm;
	struct sdp_tcp *tcp;
	struct sdp_tcp_listener *tcp_listener;
	u16 tcp_port;
	struct sdp_link *link;
	struct sdp_hello hello;

	struct sdp_accept_queue accept_queue;
	struct sdp_sock *parent;
	struct list_head child_node;

	struct sdp_tx_queue tx_queue;
	struct sdp_rx_queue rx_queue;
	struct list_head buffer_cache[2];
	u32 buffer_cache_bytes;
	u64 sent_copied;
	u64 sent_by_read;
	u64 received_copied;
	u64 received_by_read;
};

struct sdp6_sock {
	struct sdp_sock ssk;
	struct ipv6_pinfo inet6;
};

static inline struct sdp_sock *sdp_sk(const struct sock *sk)
{
	return container_of(sk, struct sdp_sock, inet.sk);
}

static inline struct sock *sdp_to_sk(struct sdp_sock *ssk)
{
	return &ssk->inet.sk;
}

static inline struct net *sdp_net(struct sdp_sock *ssk)
{
	return sock_net(sdp_to_sk(ssk));
}

/* The sock that has the pending error. SO_ERROR reads it from the one behind the descriptor. */
static inline struct sock *sdp_error_sk(struct sdp_sock *ssk)
{
	return ssk->tcp_half ?: sdp_to_sk(ssk);
}

static inline bool sdp_is_connecting(const struct sdp_sock *ssk)
{
	return ssk->state == SDP_CONNECTING || ssk->state == SDP_TRYING;
}

static inline bool sdp_allows(const struct sdp_sock *ssk, enum sdp_input input)
{
	return sdp_cell(ssk->state, input).allowed;
}

/* How many of the bytes that userspace has written may not have reached the peer's device. */
static inline u32 sdp_undelivered(const struct sdp_sock *ssk)
{
	return ssk->tx_queue.written - ssk->tx_queue.completed + ssk->tx_queue.tcp_unacked;
}

/* Report a failure with its reason, and return @status. */
static inline int sdp_fail(const struct sdp_sock *ssk, enum cm_reason reason, int status)
{
	trace_sdp_failure(ssk, reason, status);
	/* A fallback is normal, unless this host has run out of something. */
	if (!ssk->may_fall_back || status == -ENOBUFS || status == -ENOMEM)
		rdma_note_socket_failure(&ssk->inet.sk, &ssk->target.any, RDMA_PS_SDP,
					 ssk->accepted, reason, status);
	return status;
}

/*
 * Linux 6.1 attaches a socket filter without calling our setsockopt. SDP cannot apply one, so it is
 * safer to refuse the connection than to ignore the filter.
 */
static inline bool sdp_has_filter(struct sdp_sock *ssk)
{
	return rcu_access_pointer(sdp_to_sk(ssk)->sk_filter);
}

/* How many more bytes of buffers the rx_queue may hold. Under pressure, one buffer fills it. */
static inline int sdp_rx_queue_space(struct sdp_sock *ssk)
{
	int limit = READ_ONCE(ssk->rx_queue.under_pressure) ? 1 :
							      READ_ONCE(sdp_to_sk(ssk)->sk_rcvbuf);

	return limit - READ_ONCE(ssk->rx_queue.memory);
}

/*
 * What a buffer of @size counts for in limits. A tiny one stands for the small one that replaces it
 * as soon as its peer wakes up.
 */
static inline u32 sdp_buffer_truesize(u32 size)
{
	return max(size, SDP_SMALL_BUFFER);
}

/*
 * The free space in a tx_queue buffer. It leaves room for a header, so that a full buffer makes one
 * full message for a peer's buffer of the same size.
 */
static inline u32 sdp_tx_buffer_space(const struct sdp_buffer *buffer)
{
	return buffer->size - SDP_HEADER_SIZE - buffer->end;
}

/* Returns the type of service, or the traffic class, for a connection with @peer. */
static inline u8 sdp_tos(struct sdp_sock *ssk, const union sdp_address *peer)
{
	return peer->any.sa_family == AF_INET6 ? ssk->inet.pinet6->tclass : ssk->inet.tos;
}

#endif /* SDP_SOCK_H */
