/* SPDX-License-Identifier: GPL-2.0 */
/* A model of the code that runs SDP's table, for a listener and one connection over ib_cm. */
#ifndef SDP_MODEL_H
#define SDP_MODEL_H

#include <sdp/state.h>

#include "cells.h"
#include "ids.h"

#define SDP_MAX_WRITES	2
/* The writes, plus DisConn, its acknowledgment and AbortConn. */
#define SDP_MAX_QUEUED	(SDP_MAX_WRITES + 3)

struct sdp_packet {
	u8 kind:4;	/* an enum sdp_kind */
	u8 acks_disconn:1;
};

enum sdp_kind {
	SDP_NO_KIND,
	SDP_KIND_PAYLOAD,
	SDP_KIND_BARE_DATA,
	SDP_KIND_DISCONN,
	SDP_KIND_ABORT_CONN,
};

/* The parts of struct sdp_link that matter. The first @arrived of @inbound are in its CQ. */
struct sdp_model_link {
	struct sdp_packet inbound[SDP_MAX_QUEUED];
	u8 arrived;
	u8 qp_ready:1;
	u8 lost:1;
	u8 peer_aborted:1;
	u8 got_disconn:1;
	u8 disconn_acked:1;
	u8 disconn_ack_pending:1;
	u8 abort_pending:1;
};

/* The parts of struct sdp_sock that matter. Data is counted in writes, not bytes. */
struct sdp_socket {
	struct sdp_model_link link;
	u8 state;
	u8 written:2;
	u8 sent:2;
	u8 received:2;
	u8 allocated:1;
	u8 orphan:1;
	u8 has_cm:1;
	u8 cm_answered:1;	/* CONNECT_RESPONSE, or ESTABLISHED */
	u8 cm_ended:1;
	u8 needs_progress:1;
	u8 was_connected:1;
	u8 no_more_sends:1;
	u8 no_more_receives:1;
	u8 end_of_file:1;
	u8 error:1;
};

/*
 * @stalled: there is never credit for payload. Otherwise there always is.
 * @disturbed: something has been aborted, has broken or has timed out.
 */
struct sdp_world {
	struct sdp_socket sockets[IDS];
	u8 written[SIDES];
	u8 requested:1;
	u8 path_is_dead:1;
	u8 stalled:1;
	u8 disturbed:1;
};

extern struct cells sdp_cells;

/* The application's calls */
void sdp_model_start(struct sdp_world *world, enum sdp_input connect);
void sdp_model_write(int id);
void sdp_model_shutdown(int id);
void sdp_model_connect_unspec(int id);
void sdp_model_close(int id, bool abort);

/* Call this after the application's moves, because some timers expire only if none is due. */
void sdp_model_moves(void);
void sdp_model_settle(void);

#endif /* SDP_MODEL_H */
