/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Steps of a connection through librdmacm. Every id has an event channel of its
 * own, so that a case can state each id's events in order. What a case leaves
 * open goes away with its process.
 */
#ifndef CONN_H
#define CONN_H

#include <rdma/rdma_cma.h>

#include "test_env.h"

/* Private data that a message has room for on InfiniBand and RoCE. */
#define IB_CONNECT_DATA		56
#define IB_ACCEPT_DATA		196
#define IB_REJECT_DATA		148
#define UD_CONNECT_DATA		180
#define UD_REPLY_DATA		136

enum rej_reason {
	REJ_TIMEOUT = 4,
	REJ_BAD_COMM_ID = 6,
	REJ_NO_SERVICE = 8,
	REJ_STALE = 10,
	REJ_CONSUMER = 28,
	REJ_VENDOR_OPTION = 35,
};

enum sidr_status {
	SIDR_OK,
	SIDR_NO_SERVICE,
	SIDR_REJECTED,
};

/* A copy of an event that has been acknowledged. */
struct event {
	struct rdma_cm_id *id;
	enum rdma_cm_event_type type;
	int status;
	union {
		struct rdma_conn_param conn;
		struct rdma_ud_param ud;
	};
	bool has_data;
	int len;
	uint8_t data[256];
};

struct pair {
	struct rdma_cm_id *listener;
	struct rdma_cm_id *client;
	struct rdma_cm_id *server;
};

#define EXPECT_WITHIN(id, type, status, ms) \
	expect_event(HERE, id, RDMA_CM_EVENT_##type, status, ms)
#define EXPECT(id, type, status) \
	expect_event(HERE, id, RDMA_CM_EVENT_##type, status, PROMPT_MS)
#define EXPECT_QUIET_FOR(id, ms)	expect_quiet(HERE, id, ms)
#define EXPECT_QUIET(id)		expect_quiet(HERE, id, QUIET_MS)
/* Expects a connect request, and moves its id to an event channel of its own. */
#define EXPECT_REQUEST(listener)	expect_request(HERE, listener)

#define FOREVER		(-1)

struct event next_event(const char *where, struct rdma_event_channel *channel, int ms);
void check_event(const char *where, int type, int status, int want_type, int want_status);
struct event expect_event(const char *where, struct rdma_cm_id *id, enum rdma_cm_event_type type,
			  int status, int ms);
void expect_quiet(const char *where, struct rdma_cm_id *id, int ms);
struct event expect_request(const char *where, struct rdma_cm_id *listener);

struct rdma_event_channel *channel_new(void);
struct rdma_cm_id *id_new(enum rdma_port_space ps);
/* Destroys the id before its QP, so that the peer sees the effect of destroying the id. */
void id_free(struct rdma_cm_id *id);
int id_bind(struct rdma_cm_id *id, union addr addr);
int id_set_flag(struct rdma_cm_id *id, int option, int value);
int id_set_byte(struct rdma_cm_id *id, int option, uint8_t value);
union addr id_local(struct rdma_cm_id *id);
struct rdma_cm_id *id_bound(enum rdma_port_space ps, union addr addr);
struct rdma_cm_id *id_listening(enum rdma_port_space ps, union addr addr);
/* Resolves address and route from @src, or from what the stack picks if NULL. */
void id_resolve(struct rdma_cm_id *id, union addr *src, union addr dst);
struct rdma_cm_id *id_resolved(enum rdma_port_space ps, union addr dst);

/*
 * The siw provider takes mmap offset 0x90000 for "no queue", and fails the QP
 * that is given it. A first CQ of this size reaches past that offset.
 */
#define FIRST_CQ_ENTRIES 32767

void id_add_qp_on(struct rdma_cm_id *id, struct ibv_cq *cq);
void id_add_qp(struct rdma_cm_id *id);
struct ibv_qp_attr id_query_qp(struct rdma_cm_id *id);
/* A QP number that no QP has and no other connection uses. */
uint32_t fake_qpn(void);
/* Returns parameters with @len bytes of pattern() and a fake QP number. */
struct rdma_conn_param conn_param(int len);
int id_connect(struct rdma_cm_id *id, int len);
int id_accept(struct rdma_cm_id *id, int len);

/* The status of the REJECTED event that a listener's refusal causes. */
int refused_status(void);
/* Connects, and checks for the transport's way of saying that nobody listens. */
void expect_no_listener(struct rdma_cm_id *id);

/* Connects a new client with a QP, and returns once the listener has read the request. */
struct pair pair_requested(struct rdma_cm_id *listener, union addr dst);
/* As pair_requested(), from a client whose route is already resolved. */
struct pair pair_requested_by(struct rdma_cm_id *client, struct rdma_cm_id *listener);
/* Accepts the request, and waits until both sides are established. */
void pair_accept(struct pair *pair);
/* Returns an established connection to a new listener on @addr. */
struct pair pair_established(union addr addr);
/* Sends one checked message from @from to @to; @ud addresses it if they are UD. */
void transfer(struct rdma_cm_id *from, struct rdma_cm_id *to, struct rdma_ud_param *ud);
/* As transfer(), but sends until one arrives: a switch learns of a member only after the join. */
void transfer_to_group(struct rdma_cm_id *from, struct rdma_cm_id *to, struct rdma_ud_param *ud);
void pair_transfer(struct pair *pair);
/* @first disconnects, @second follows, and both see DISCONNECTED. */
void disconnect_both(struct rdma_cm_id *first, struct rdma_cm_id *second);

#endif
