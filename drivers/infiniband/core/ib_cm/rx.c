// SPDX-License-Identifier: GPL-2.0
/*
 * The MAD agent's receive handler, where every received MAD is parsed and dispatched.
 *
 * The handler runs in the port's single completion worker, so it never waits. It changes
 * the id's state at once, and leaves the consumer's handler, which may sleep, to the id's
 * event queue. A duplicate is therefore answered even while the consumer's handler sleeps.
 */
#include <cm_common/quirks.h>

#include "codec.h"
#include "hash.h"
#include "hello.h"
#include "id.h"
#include "path.h"
#include "reply_path.h"
#include "rx.h"
#include "stats.h"
#include "trace.h"

/* Counts a dropped message. The result tells the caller to free it. */
enum ibcm_rx_result ibcm_rx_drop(const struct ibcm_id *id, enum cm_reason reason)
{
	ibcm_count_error(id, reason, 0);
	return IBCM_RX_DONE;
}

void ibcm_rx_free(struct ibcm_rx *rx)
{
	struct ibcm_id *child = rx->child;

	if (child) {
		spin_lock_irq(&child->lock);
		cm_evq_resume(&child->evq, ibcm_wq, &child->ref);
		spin_unlock_irq(&child->lock);
		ibcm_id_put(child);
	}
	ibcm_alternate_free(rx->alternate);
	rdma_destroy_ah_attr(&rx->reply_path.ah);
	if (rx->wc)
		ib_free_recv_mad(rx->wc);
	kfree(rx);
}

/* Handles a parsed message, either for the first time or after a deferral. Takes over @rx. */
void ibcm_rx_dispatch(struct ibcm_rx *rx)
{
	enum ibcm_rx_result result = ibcm_rx_is_request(rx) ? ibcm_rx_req(rx) :
						    ibcm_rx_msg(rx);

	if (result == IBCM_RX_DONE)
		ibcm_rx_free(rx);
	else if (result == IBCM_RX_DEFER)
		ibcm_rx_defer(rx);
}

/*
 * Returns the length of the received MAD. mad_len is no help, because it is always the size
 * of the buffer. Only some drivers report a reliable byte_len. Even on those, a byte_len of
 * exactly one MAD is taken for a whole MAD without its GRH, until the port has shown that
 * it counts the GRH.
 */
static size_t ibcm_rx_length(struct ibcm_port *port, const struct ib_mad_recv_wc *wc)
{
	u32 length = wc->wc->byte_len;

	if (length > IBCM_MAD_SIZE)
		port->byte_len_has_grh = true;
	if (!cm_has_quirk(port->dev->ibdev, CM_QUIRK_EXACT_MAD_LENGTH) ||
	    (length == IBCM_MAD_SIZE && !port->byte_len_has_grh))
		return IBCM_MAD_SIZE;
	return max_t(size_t, length, sizeof(struct ib_grh)) - sizeof(struct ib_grh);
}

/*
 * A client that times out before it gets our REP does not know our communication id, and
 * puts 0 in its REJ. Under SR-IOV, mlx4 has assigned the number 0 to one of our ids, and
 * rewrites the field to that id. So look such a REJ up by its sender alone.
 */
static void ibcm_rx_fixup_timeout_rej(struct ibcm_rx *rx)
{
	struct ibcm_id *id;

	if (rx->msg.kind != IBCM_REJ || rx->msg.rej.reason != IB_CM_REJ_TIMEOUT)
		return;
	id = ibcm_hash_find_by_sender(&rx->sender, rx->msg.local_id, false);
	if (!id)
		return;
	rx->msg.remote_id = 0;
	ibcm_id_put(id);
}

void ibcm_rx_mad(struct ib_mad_agent *agent, struct ib_mad_send_buf *sent,
		 struct ib_mad_recv_wc *wc)
{
	size_t len = ibcm_rx_length(agent->context, wc);
	struct ibcm_rx *rx = kzalloc(sizeof(*rx), GFP_KERNEL);
	struct ibcm_mad *mad = (void *)wc->recv_buf.mad;
	struct ibcm_port *port = agent->context;
	struct ibcm_hello hello;
	enum cm_reason reason;

	if (!rx) {
		ibcm_rx_drop(NULL, CM_REASON_NO_MEMORY);
		ib_free_recv_mad(wc);
		return;
	}
	rx->wc = wc;
	rx->early = ibcm_unmark_early(mad);
	reason = ibcm_decode(mad, len, &rx->msg);
	if (reason == CM_REASON_MAD_UNKNOWN && ibcm_decode_hello(mad, &hello)) {
		if (ibcm_rx_identify_sender(rx, port))
			ibcm_hello_receive(rx, &hello);
		ibcm_rx_free(rx);
		return;
	}
	if (!reason && !ibcm_rx_identify_sender(rx, port))
		reason = CM_REASON_NO_RETURN_PATH;
	if (reason) {
		ibcm_rx_drop(NULL, reason);
		ibcm_rx_free(rx);
		return;
	}
	if (rx->early)
		ibcm_hello_note_sender(&rx->sender, NULL);
	ibcm_count_msg(port, IBCM_RX_MSGS, rx->msg.kind);
	trace_icm_message(false, rx->msg.kind, rx->msg.tid, rx->msg.remote_id);
	ibcm_rx_fixup_timeout_rej(rx);
	ibcm_rx_dispatch(rx);
}
