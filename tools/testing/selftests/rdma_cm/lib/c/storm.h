/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Many connections at once. The clients share one event channel. The server runs in a thread,
 * and accepts each request as soon as it reads it. Each client sends its number as private
 * data, and must get it back.
 */
#ifndef STORM_H
#define STORM_H

#include <pthread.h>

#include "conn.h"

/* Long enough for a request that is dropped at every attempt but the last. */
#define STORM_TIMEOUT_MS	80000
/* Few enough at once that no CM drops a message. */
#define LOSSLESS_BATCH		100

struct storm {
	bool real_qps;
	int wait_ms;		/* the limit for each client event; FOREVER by default */
	union addr src;
	union addr dst;
	int destinations;	/* if set, the server has so many IPv4 addresses from @dst on */
	int in_a_row;		/* and so many clients go to one address before the next */

	struct rdma_event_channel *channel;
	struct rdma_cm_id **clients;
	struct ibv_cq *client_cq;
	int count;
	int pending;		/* how many clients are not yet established */

	struct rdma_cm_id *listener;	/* NULL if the server is elsewhere */
	struct ibv_cq *server_cq;
	pthread_mutex_t lock;	/* for the server's totals below */
	pthread_cond_t changed;
	int requests;
	int established;
	int closed;
	long long *arrivals;	/* if set, when the server had each client established */

	int opened;		/* the clients' total, closed ones too */
};

/* Starts the server on @dst. Without @real_qps the QP numbers are fake. */
struct storm *storm_new(union addr src, union addr dst, int backlog, bool real_qps);
/* Makes only the clients, for a server that runs elsewhere. */
struct storm *storm_of_clients(union addr src, union addr dst, bool real_qps);
/* Starts @count more connects. */
void storm_start(struct storm *storm, int count);
/* Waits for one event of a client that has been started, and answers it. */
void storm_step(struct storm *storm);
/* Starts @count more connects at once, and returns when both sides have them all. */
void storm_open(struct storm *storm, int count);
/* Disconnects the newest @count at once, and returns when both sides have destroyed them. */
void storm_close(struct storm *storm, int count);

#endif
