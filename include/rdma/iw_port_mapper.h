/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The iWARP port mapper, for kernel consumers whose connections begin as plain
 * TCP and are handed off later: "stream services". Ids that listen or connect
 * through the driver are mapped without any of this. Exported by iw_cm; see
 * Documentation/api/portmap.rst.
 *
 * Addresses are AF_INET or AF_INET6, and an IPv4 address is never written as
 * IPv6. The daemon's netlink protocol exists only in the initial network
 * namespace: in any other, every call behaves as if no daemon ran.
 */
#ifndef IW_PORT_MAPPER_H
#define IW_PORT_MAPPER_H

#include <linux/socket.h>
#include <linux/uidgid.h>

struct iw_port_query;
struct iw_port_service;
struct net;

/**
 * iw_port_can_redirect() - may a service listen on another port than its own?
 * @net: the listener's namespace
 *
 * Context: may sleep; the first call after a daemon's start waits for it.
 * Return: true if a daemon runs that can send clients to such a port. If not,
 * listen on the service's own port, and register that all the same.
 */
bool iw_port_can_redirect(struct net *net);

/**
 * iw_port_register() - tell clients where a service listens
 * @net: the listener's namespace
 * @service: what clients ask for. A wildcard covers its own family only, so a
 *	listener for both families registers twice.
 * @real: where a TCP socket of the caller's is listening already; it may equal
 *	@service. Of the same family. A wildcard stands for the address asked for.
 *
 * Needs no daemon: each that starts later is told. Services that share @service
 * get its clients in turn; under iwpmd the first gets all, and none gets any while
 * an RDMA listener has that address and port.
 *
 * Context: may sleep, and waits for a daemon that has much to read.
 * Return: a handle; or -EAFNOSUPPORT, -EINVAL (port 0, or two families),
 * -EADDRINUSE (the same pair is registered) or -ENOMEM.
 */
struct iw_port_service *iw_port_register(struct net *net, const struct sockaddr *service,
					 const struct sockaddr *real);

/**
 * iw_port_unregister() - withdraw a service
 * @service: from iw_port_register(), or NULL
 *
 * Call it before the socket is closed, since a plain TCP server may be the next
 * to have that port.
 *
 * Context: may sleep, but does not wait for the daemon.
 */
void iw_port_unregister(struct iw_port_service *service);

/**
 * enum iw_port_verdict - how a query has ended
 * @IW_PORT_MAPPED: a mapper has named a listener. If either host runs iwpmd, it
 *	may be an RDMA listener and no stream service.
 * @IW_PORT_DENIED: the peer's mapper knows no such service. Whatever listens at
 *	that address is something else.
 * @IW_PORT_NO_ANSWER: the peer has no mapper, or had none a short while ago
 * @IW_PORT_NO_DAEMON: this host has no daemon, or it could not ask
 */
enum iw_port_verdict {
	IW_PORT_MAPPED,
	IW_PORT_DENIED,
	IW_PORT_NO_ANSWER,
	IW_PORT_NO_DAEMON,
};

/**
 * struct iw_port_answer - the result of a query
 * @verdict: see above
 * @address: the listener if there is one, whose IP address may be another too;
 *	else the address that was asked for
 *
 * An answer never comes from a cache, and is good for one connection that is
 * made at once. A listener may still close between the answer and the SYN. To
 * rule out that another program has taken its port in that moment, query
 * @address itself once connected, and expect the same address back (iwpmd on
 * the peer denies that query if the port is not the service's own).
 */
struct iw_port_answer {
	enum iw_port_verdict verdict;
	struct sockaddr_storage address;
};

/*
 * Called once, from a work item and under a spinlock with bottom halves off. It
 * must not sleep or release the query. @answer lasts until the release.
 */
typedef void (*iw_port_answer_fn)(void *context, const struct iw_port_answer *answer);

/**
 * iw_port_query() - ask where a stream service listens, without waiting
 * @net: the client's namespace
 * @local: where the connection will come from. Bind first: iwpmd refuses a
 *	wildcard, and tells queries apart by this address and port.
 * @remote: the service
 * @done: gets the answer, perhaps before this call returns. A silent peer takes
 *	up to 1 s, 4 s if it has answered lately, and 3 s under iwpmd. A daemon
 *	that has stopped answering may add 10 s, once.
 * @context: for @done
 *
 * Queries take turns by user, who is the caller's, and by host. The time that one
 * waits for its turn does not count against the peer.
 *
 * Context: may sleep for memory.
 * Return: a handle that has to be released; or -EAFNOSUPPORT, -EINVAL (no remote
 * port, or two families) or -ENOMEM, and then @done is not called.
 */
struct iw_port_query *iw_port_query(struct net *net, const struct sockaddr *local,
				    const struct sockaddr *remote, iw_port_answer_fn done,
				    void *context);

/* The same on behalf of @user, for a caller that is a work item. */
struct iw_port_query *iw_port_query_for(struct net *net, kuid_t user, const struct sockaddr *local,
					const struct sockaddr *remote, iw_port_answer_fn done,
					void *context);

/**
 * iw_port_report() - say what became of the connection to a mapped address
 * @query: one that has been answered. Nothing happens unless it was mapped.
 * @status: 0 if the service was there, or a negative errno
 *
 * Context: process or softirq; does not sleep.
 */
void iw_port_report(struct iw_port_query *query, int status);

/**
 * iw_port_release() - free a query, and cancel it if it has no answer yet
 * @query: from iw_port_query(), or NULL
 *
 * On return its callback is not running and will not run.
 *
 * Context: process or softirq; does not sleep. Hold no lock that the callback takes.
 */
void iw_port_release(struct iw_port_query *query);

#endif /* IW_PORT_MAPPER_H */
