/* SPDX-License-Identifier: GPL-2.0 */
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
struct sdp_iwarp_connect;
struct sdp_tcp_listener;
struct sdp_link;
struct sdp_tcp;

#define SDP_SMALL_BUFFER	((u32)PAGE_SIZE)
#define SDP_LARGE_BUFFER	((u32)ALIGN(SZ_32K, PAGE_SIZE))

/* A peer decides when we need memory, so the lack of it must never start the OOM killer. */
#define SDP_GFP			(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/* Contiguous memory. The bytes from @start to @end are still needed; up to @sent, posted. */
struct sdp_buffer {
	struct list_head node;
	u8 *data;
	u64 dma;
	u32 size;
	u32 start;
	u32 sent;
	u32 end;
};

/*
 * What the program has written. Positions count copied bytes, and wrap. The memory
 * is sk_wmem_queued. @next is the first buffer with bytes to send, or NULL.
 */
struct sdp_tx_queue {
	struct list_head buffers;
	struct sdp_buffer *next;
	u32 written;
	u32 sent;
	u32 completed;
	u32 tcp_unacked;		/* of those completed, at most these are still in host_tcp */
	u32 pushed;		/* up to here, nothing waits for more */
	u32 urgent_end;
	bool urgent;
	bool urgent_announced;
	bool more;		/* the last send had MSG_MORE */
};

enum sdp_urgent_state {
	SDP_NOT_URGENT,
	SDP_URGENT_UNREAD,
	SDP_URGENT_READ,
};

/* What the program has yet to read. It sees up to @published; poll() reads without the lock. */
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
	bool under_pressure;		/* memory was short at the last look */
};

/*
 * CM handlers, and children under their own lock, reach the first five fields
 * through @lock. @deferred is the socket's lock's.
 */
struct sdp_accept_queue {
	spinlock_t lock;		/* see above */
	struct list_head requests;	/* struct sdp_cm, not yet seen by the work item */
	struct list_head connecting;
	struct list_head ready;		/* sk_ack_backlog counts them */
	u32 nr_children;			/* on both lists */
	struct list_head deferred;		/* requests that wait for room in the backlog */
	atomic_t nr_requests;		/* on @requests and @deferred */
};

/*
 * STATE	ends a state that waits for the peer; see sdp_state_timeout() in sock.c.
 * CORK		sends what MSG_MORE or TCP_CORK has held back.
 * REST		after a quiet second, frees what an idle socket can do without.
 * KEEPALIVE	probes a peer that has been silent.
 * ACK		looks whether the TCP socket under siw has been acknowledged.
 * RETRY	only runs the work item: memory was short, or a TCP client is overdue.
 */
enum sdp_timer {
	SDP_TIMER_STATE,
	SDP_TIMER_CORK,
	SDP_TIMER_IDLE,
	SDP_TIMER_KEEPALIVE,
	SDP_TIMER_TCP_ACK,
	SDP_TIMER_RETRY,
	SDP_TIMERS
};

/* Atomic bits. */
enum sdp_flag {
	SDP_NEEDS_PROGRESS,		/* a completion, room in the inbox, or a child that is ready */
	SDP_CHILD_ABORTED,		/* a child that nobody will accept */
};

/* An accepted socket has its listener's. */
struct sdp_options {
	u32 connect_timeout_ms;
	u32 zcopy_threshold;
	u32 keep_idle;
	u32 keep_interval;
	u32 keep_count;
	bool zcopy_explicit;	/* by the program */
	bool mapped_only;
	bool nodelay;
	bool cork;
};

/*
 * The socket's lock guards all fields but those that say otherwise, and all that
 * hangs off them. It is only taken in process context, and never held while a
 * program's page is faulted in. No callback of a lower layer takes it: they leave
 * word and queue @work. So any id may be destroyed under it.
 *
 * References: one from creation until the socket is both closed and CLOSED; @work
 * while it is queued; the timer; a link, until it is freed; a child, on its listener.
 */
struct sdp_sock {
	struct inet_sock inet;
	bool enabled;			/* constant; if not, socket() fails and nothing is set up */
	struct sdp_options options;
	struct mem_cgroup *memcg;	/* constant; pays for the buffers */
	struct sdp_quota quota;		/* constant */

	/* A child begins with zeros from here on. */
	u8 state;
	bool bound;			/* by the program, to @local */
	bool accepted;			/* its connection came to a listener */
	bool was_connected;
	bool sends_complete_in_tcp;
	bool orphan;
	bool reaped;
	u32 index;			/* constant, in the namespace's table */
	unsigned long flags;
	union sdp_address local;
	union sdp_address target;	/* of the connect in progress */
	const struct cred *bind_cred;	/* may take @local's port again */
	const struct cred *owner_cred;	/* of its TCP sockets; from connect, listen or accept */
	struct sock *host_tcp;		/* iWARP: the latest of those, with a reference */

	struct work_struct work;
	atomic_t callers;		/* they poll the completion queues in place of @work */
	wait_queue_head_t wait;		/* where they sleep */
	unsigned long timers;
	unsigned long deadlines[SDP_TIMERS];
	unsigned long stalled_since;	/* the state began, or the peer last took data */
	u32 stalled_bytes;		/* what was undelivered then */

	struct sdp_cm *cm;		/* has the port, and mostly the connection too */
	struct sdp_iwarp_connect *iwarp_connect;		/* iWARP, connecting */
	struct sdp_cm *handoff_cm;		/* iWARP, connecting: has the connection */
	struct sdp_tcp *tcp;		/* iWARP: until the handoff */
	struct sdp_tcp_listener *tcp_listener;		/* iWARP, listening */
	struct sdp_link *link;
	struct sdp_hello hello;		/* a child's: what its peer said */

	struct sdp_accept_queue accept_queue;
	struct sdp_sock *parent;	/* until it is accepted */
	struct list_head child_node;	/* the parent's queue.lock */

	struct sdp_tx_queue tx_queue;
	struct sdp_rx_queue rx_queue;
	struct list_head buffer_cache[2];	/* small and large */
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

static inline bool sdp_allows(const struct sdp_sock *ssk, enum sdp_input input)
{
	return sdp_cell(ssk->state, input).allowed;
}

/* How much of what the program has written may not have reached the peer's device. */
static inline u32 sdp_undelivered(const struct sdp_sock *ssk)
{
	return ssk->tx_queue.written - ssk->tx_queue.completed + ssk->tx_queue.tcp_unacked;
}

/* Name a failure, and pass its status on. */
static inline int sdp_fail(const struct sdp_sock *ssk, enum cm_reason reason, int status)
{
	trace_sdp_failure(ssk, reason, status);
	rdma_note_socket_failure(&ssk->inet.sk, RDMA_PS_SDP, ssk->accepted, reason, status);
	return status;
}

/* Linux 6.1 attaches a filter without asking us. Better no connection than one that ignores it. */
static inline bool sdp_has_filter(struct sdp_sock *ssk)
{
	return rcu_access_pointer(sdp_to_sk(ssk)->sk_filter);
}

/* How much more the inbox may hold. */
static inline int sdp_rx_queue_space(struct sdp_sock *ssk)
{
	int limit = READ_ONCE(ssk->rx_queue.under_pressure) ? 1 :
							      READ_ONCE(sdp_to_sk(ssk)->sk_rcvbuf);

	return limit - READ_ONCE(ssk->rx_queue.memory);
}

/* A full buffer of the outbox makes a full message for a peer's buffer of the same size. */
static inline u32 sdp_tx_buffer_space(const struct sdp_buffer *buffer)
{
	return buffer->size - SDP_HEADER_SIZE - buffer->end;
}

/* The type of service for a connection with @peer. */
static inline u8 sdp_tos(struct sdp_sock *ssk, const union sdp_address *peer)
{
	return peer->any.sa_family == AF_INET6 ? ssk->inet.pinet6->tclass : ssk->inet.tos;
}

#endif /* SDP_SOCK_H */
