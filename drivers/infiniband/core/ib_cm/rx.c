// SPDX-License-Identifier: GPL-2.0
/*
 * The receive handlers of QP 1 and of the bundle QPs, where every received MAD is parsed
 * and dispatched.
 *
 * A handler runs in its QP's single completion worker, so it never waits. It changes
 * the id's state at once, and leaves the consumer's handler, which may sleep, to the id's
 * event queue. A duplicate is therefore answered even while the consumer's handler sleeps.
 */
#include <cm_common/quirks.h>

#include "bundle.h"
#include "codec.h"
#include "hash.h"
#include "hello.h"
#include "id.h"
#include "keepalive.h"
#include "path.h"
#include "probe.h"
#include "reply_path.h"
#include "rx.h"
#include "stats.h"
#include "trace.h"
#include "tx.h"

/* A MAD out of a bundle, in the form in which ib_core delivers one. Only @rx ever changes. */
struct ibcm_bundled_rx {
	struct ibcm_rx rx;
	struct ib_mad_recv_wc recv_wc;
	struct ib_wc wc;
	struct ib_grh grh;
	struct ibcm_mad mad;
};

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
	if (rx->wc && !rx->bundled)
		ib_free_recv_mad(rx->wc);
	kfree(rx);
}

/* Handles a parsed message, either for the first time or after a deferral. Takes over @rx. */
void ibcm_rx_dispatch(struct ibcm_rx *rx)
{
	enum ibcm_rx_result result;

	if (ibcm_msg_is_probe(&rx->msg))
		result = ibcm_keepalive_rx_probe(rx);
	else if (ibcm_rx_is_request(rx))
		result = ibcm_rx_req(rx);
	else if (rx->msg.kind == IBCM_SIDR_REP && ibcm_keepalive_rx_answer(rx))
		result = IBCM_RX_DONE;
	else
		result = ibcm_rx_msg(rx);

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

/* Parses and handles the @len bytes of a MAD whose sender is known. Takes over @rx. */
static void ibcm_rx_parse(struct ibcm_rx *rx, size_t len)
{
	struct ibcm_mad *mad = (void *)rx->wc->recv_buf.mad;
	struct ibcm_hello hello;
	enum cm_reason reason;

	rx->early = ibcm_unmark_early(mad);
	reason = ibcm_decode(mad, len, &rx->msg);
	if (reason) {
		if (reason == CM_REASON_MAD_UNKNOWN && ibcm_decode_hello(mad, &hello))
			ibcm_hello_receive(rx, &hello);
		else
			ibcm_rx_drop(NULL, reason);
		ibcm_rx_free(rx);
		return;
	}
	if (rx->early)
		ibcm_hello_note_sender(&rx->sender, NULL);
	ibcm_count_msg(rx->sender.port, IBCM_RX_MSGS, rx->msg.kind);
	trace_icm_message(false, rx->msg.kind, rx->msg.tid, rx->msg.remote_id);
	ibcm_rx_fixup_timeout_rej(rx);
	ibcm_rx_dispatch(rx);
}

/* On failure, frees @rx and returns false. */
static bool ibcm_rx_check_sender(struct ibcm_rx *rx, struct ibcm_port *port)
{
	if (ibcm_rx_identify_sender(rx, port))
		return true;
	ibcm_rx_drop(NULL, CM_REASON_NO_RETURN_PATH);
	ibcm_rx_free(rx);
	return false;
}

void ibcm_rx_mad(struct ib_mad_agent *agent, struct ib_mad_send_buf *sent,
		 struct ib_mad_recv_wc *wc)
{
	size_t len = ibcm_rx_length(agent->context, wc);
	struct ibcm_rx *rx = kzalloc(sizeof(*rx), GFP_KERNEL);

	if (!rx) {
		ibcm_rx_drop(NULL, CM_REASON_NO_MEMORY);
		ib_free_recv_mad(wc);
		return;
	}
	rx->wc = wc;
	if (ibcm_rx_check_sender(rx, agent->context))
		ibcm_rx_parse(rx, len);
}

/* Returns a struct with the sender of a bundle and room for one of its MADs, or NULL. */
struct ibcm_rx *ibcm_rx_alloc_bundled(struct ibcm_port *port, const struct ib_wc *wc,
				      const struct ib_grh *grh)
{
	struct ibcm_bundled_rx *new = kzalloc(sizeof(*new), GFP_KERNEL);

	if (!new) {
		ibcm_rx_drop(NULL, CM_REASON_NO_MEMORY);
		return NULL;
	}
	new->wc = *wc;
	new->grh = *grh;
	new->recv_wc.wc = &new->wc;
	new->recv_wc.recv_buf.grh = &new->grh;
	new->recv_wc.recv_buf.mad = (void *)&new->mad;
	new->rx.wc = &new->recv_wc;
	new->rx.bundled = true;
	return ibcm_rx_check_sender(&new->rx, port) ? &new->rx : NULL;
}

/* Handles the MADs of a valid bundle, in order. */
void ibcm_rx_bundle(struct ibcm_port *port, const struct ib_wc *wc, const struct ib_grh *grh,
		    const void *bundle, u16 length)
{
	u16 offset = IBCM_BUNDLE_HEADER_SIZE;
	struct ibcm_mad *mad;
	struct ibcm_rx *rx;

	while (offset < length && (rx = ibcm_rx_alloc_bundled(port, wc, grh))) {
		mad = &container_of(rx, struct ibcm_bundled_rx, rx)->mad;
		offset = ibcm_bundle_extract(bundle, offset, mad);
		/* The responses to messages that have shared a bundle can share one too. */
		rx->reply_hints = IBCM_TX_BUSY;
		if (ibcm_bundle_has_more_like(bundle, offset, length, mad))
			rx->reply_hints |= IBCM_TX_MORE;
		ibcm_rx_parse(rx, IBCM_MAD_SIZE);
	}
}
