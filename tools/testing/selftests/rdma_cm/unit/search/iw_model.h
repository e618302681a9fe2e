/* SPDX-License-Identifier: GPL-2.0 */
/* Models of the code that runs iw_cm's and MPA's tables, of a driver, and of one TCP connection. */
#ifndef IW_MODEL_H
#define IW_MODEL_H

#include <iw_cm/mpa/state.h>
#include <iw_cm/state.h>

#include "cells.h"
#include "ids.h"

#define IW_MAX_EVENTS 2

/* A driver's event. Its status is reduced to the cases that the code tells apart. */
enum iw_event {
	IW_NO_EVENT,
	IW_REQUEST,
	IW_REPLY,
	IW_REFUSED,
	IW_TIMED_OUT,
	IW_FAILED,
	IW_ESTABLISHED,
	IW_DISCONNECT,
	IW_CLOSE,
};

/* The parts of struct iwcm_id that matter. Here a request is the first event of its own child. */
struct iw_id {
	u8 state;
	u8 events[IW_MAX_EVENTS];
	u8 allocated:1;
	u8 has_qp:1;
	u8 has_result_event:1;
	u8 had_close:1;
	u8 given_up:1;
	u8 disconnecting:1;	/* a disconnect is waiting for the driver */
	u8 destroying:1;	/* a destroy is waiting for the driver */
};

enum iw_frame {
	IW_NO_FRAME,
	IW_REQUEST_FRAME,
	IW_REPLY_FRAME,
	IW_REFUSAL_FRAME,
	IW_RTR_FRAME,
	IW_TERMINATE_FRAME,
};

/* The driver's state for one end. It holds the id from CONNECTING to HALF_CLOSED. */
enum iw_phase {
	IW_UNUSED,
	IW_CONNECTING,
	IW_OFFERED,
	IW_ACCEPTING,
	IW_OPEN,
	IW_HALF_CLOSED,
	IW_DONE,
};

/* One end of the TCP connection. */
struct iw_end {
	u8 rx_frame;
	u8 peer_closed:1;
	u8 closed:1;
	u8 woken:1;
	u8 qp_ended:1;
	u8 phase;
};

/* The parts of struct iwcm_handoff that matter. @id is LISTENER until the request has come. */
struct iw_handoff {
	u8 state;
	u8 id;
	u8 out;
	u8 failure;
	u8 listed:1;
	u8 abort_requested:1;
	u8 congested:1;
};

struct iw_world {
	struct iw_id ids[IDS];
	struct iw_end ends[SIDES];
	struct iw_handoff handoffs[SIDES];
	u8 driver_listens:1;
	u8 path_is_dead:1;
	u8 peer_to_peer:1;
};

extern struct cells iw_cells, mpa_cells;
extern struct iw_world *iw_world;

static inline int iw_id_of(enum side side)
{
	return side == ACTIVE_SIDE ? ACTIVE : CHILD;
}

/* iw_model.c. A call returns true if it succeeds. @handler returns false to destroy the id. */
void iw_start(struct iw_world *world, bool (*handler)(int id, enum iw_event event));
void iw_create(int id);
void iw_listen(int id);
void iw_hand_off(int id);
bool iw_connect(int id);
bool iw_accept(int id);
bool iw_reject(int id);
bool iw_give_up(int id);
void iw_disconnect(int id);
void iw_destroy(int id);
bool iw_post_request(void);
bool iw_post_socket_lost(enum iw_event event);
void iw_post_event(int id, enum iw_event event);
void iw_moves(void);
void iw_check_rest(void);

/* iw_driver.c */
void iw_stream_send(enum side side, enum iw_frame frame);
void iw_stream_close(enum side side);
bool iw_driver_connect(void);
bool iw_driver_accept(void);
void iw_driver_reject(void);
bool iw_driver_take(enum side side);
void iw_driver_moves(void);
void iw_driver_check_rest(void);

/* mpa_model.c */
bool mpa_has_handoff(int id);
void mpa_start(int id);
bool mpa_connect(void);
bool mpa_accept(void);
bool mpa_reject(void);
void mpa_abort(int id);
void mpa_destroy(int id);
void mpa_moves(void);
void mpa_check_rest(void);

#endif /* IW_MODEL_H */
