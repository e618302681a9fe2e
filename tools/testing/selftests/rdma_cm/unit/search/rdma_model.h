/* SPDX-License-Identifier: GPL-2.0 */
/* A model of the code that runs rdma_cm's table, on two hosts, and of its consumers. */
#ifndef RDMA_MODEL_H
#define RDMA_MODEL_H

#include <rdma_cm/state.h>

#include "cells.h"
#include "ids.h"

/* What a consumer knows from its events and from the results of its calls. */
struct rdma_consumer {
	u16 next_call:3;
	u16 connected:1;
	u16 was_established:1;
	u16 leaving:1;
	u16 ended:1;
	u16 awaits_timewait:1;
	u16 removed:1;
	u16 awaits_socket:1;
};

struct rdma_id {
	struct rdma_consumer consumer;
	u8 state;
	u8 allocated:1;
	u8 has_conn:1;
	u8 deadline:1;
};

struct rdma_world {
	struct rdma_id ids[IDS];
	u8 removing:2;		/* a bit for each side */
	u8 removed:2;
};

/**
 * struct rdma_transport - the model of the layer below; a call is true if it succeeds
 * @listen: as in struct rcm_transport
 * @connect: likewise
 * @accept: likewise
 * @reject: likewise
 * @disconnect: likewise
 * @give_up: likewise
 * @release: likewise
 * @hand_off: if set, both ends give their sockets and nobody calls @listen
 * @is_blocked: if set: is the consumer still in its disconnect?
 * @remove_device: if set, follows when no id has the device any more
 * @datagrams: the ids are UD
 * @has_services: a service record can give the destination
 * @has_timewait: a disconnect is answered with another, and then TIMEWAIT_EXIT comes
 */
struct rdma_transport {
	void (*listen)(int id);
	bool (*connect)(int id);
	bool (*accept)(int id);
	bool (*reject)(int id);
	void (*disconnect)(int id);
	bool (*give_up)(int id);
	void (*release)(int id);
	void (*hand_off)(int id);
	bool (*is_blocked)(int id);
	void (*remove_device)(enum side side);
	bool datagrams;
	bool has_services;
	bool has_timewait;
};

extern struct cells rdma_cells;

/* With @removal, one device or the listener may go. */
void rdma_start(struct rdma_world *world, const struct rdma_transport *transport, bool removal);
void rdma_moves(void);
void rdma_check_rest(void);

/* For the handlers of the layer below. A child that is not taken is for the caller to destroy. */
bool rdma_allows(int id, enum rcm_input input);
void rdma_report(int id, enum rcm_input input);
bool rdma_offer_child(int id);

/* For rdma_consumer.c: calls, which are true if they succeed. */
bool rdma_model_start_call(int id, enum rcm_input input);
bool rdma_model_connect(int id);
bool rdma_model_accept(int id);
bool rdma_model_reject(int id);
bool rdma_model_disconnect(int id);
void rdma_model_destroy(int id);

/* For rdma_model.c */
void rdma_consumers_start(struct rdma_world *world, const struct rdma_transport *transport,
			  bool listener_may_go);
void rdma_consumer_event(int id, enum rdma_cm_event_type event, bool is_notice);
void rdma_consumer_moves(int id);

#endif /* RDMA_MODEL_H */
