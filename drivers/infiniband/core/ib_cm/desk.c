// SPDX-License-Identifier: GPL-2.0
/*
 * Where a listener's requests wait. One listener serves every address and
 * namespace on its device, and those have different consumers above. So it has a
 * desk for each local address that is asked: an id that is only an event queue.
 * Requests at one desk are delivered in a row, without a blocked worker for
 * each, and a handler that sleeps delays no other desk.
 */
#include "receive.h"

/* Requests that wait at one desk; more are dropped. */
#define MAX_WAITING 16384

/* Table slots, so a listener's desks are as few as its device's entries. */
static u32 key_of(const struct ibcm_rx *rx)
{
	const struct ib_gid_attr *gid = rx->back.ah.grh.sgid_attr;
	bool roce = rx->back.ah.type == RDMA_AH_ATTR_TYPE_ROCE;

	return rx->sender.port->num << 16 | (roce ? gid->index : rx->back.pkey_index);
}

/* Installs *@spare, if there is one, in place of a desk that is missing. */
static struct ibcm_id *find_desk(struct ibcm_id *listener, u32 key, struct ibcm_id **spare)
{
	struct ibcm_id *desk;

	lockdep_assert_held(&listener->lock);
	if (listener->evq.closed)
		return ERR_PTR(-ECONNREFUSED);
	hlist_for_each_entry(desk, &listener->listen.desks, desk.node)
		if (desk->desk.key == key)
			break;
	if (!desk && *spare) {
		swap(desk, *spare);
		desk->desk = (struct ibcm_desk) { .listener = listener, .key = key };
		hlist_add_head(&desk->desk.node, &listener->listen.desks);
	}
	if (desk)
		kref_get(&desk->ref);
	return desk;
}

static struct ibcm_id *get_desk(struct ibcm_id *listener, u32 key)
{
	struct ibcm_id *desk, *spare = NULL;

	for (;;) {
		spin_lock_irq(&listener->lock);
		desk = find_desk(listener, key, &spare);
		spin_unlock_irq(&listener->lock);
		if (desk)
			break;
		spare = ibcm_id_create(listener->pub.device, NULL, NULL);
		if (IS_ERR(spare))
			return spare;
	}
	if (spare)
		ibcm_id_destroy(spare, false);
	return desk;
}

enum cm_reason ibcm_desk_post(struct ibcm_id *listener, struct ibcm_rx *rx)
{
	struct ibcm_id *desk = get_desk(listener, key_of(rx));
	enum cm_reason reason = CM_REASON_NONE;
	bool prompt;

	if (IS_ERR(desk))
		return PTR_ERR(desk) == -ENOMEM ? CM_REASON_NO_MEMORY : CM_REASON_NO_LISTENER;
	WRITE_ONCE(desk->prompt_handler, READ_ONCE(listener->prompt_handler));
	prompt = ibcm_prompt_begin(desk);
	spin_lock_irq(&desk->lock);
	if (desk->desk.waiting >= MAX_WAITING)
		reason = CM_REASON_BACKLOG_FULL;
	else if (cm_evq_add(&desk->evq, &rx->letter, ibcm_wq, &desk->ref))
		desk->desk.waiting++;
	else
		reason = CM_REASON_NO_LISTENER;
	spin_unlock_irq(&desk->lock);
	if (prompt)
		ibcm_prompt_end(desk);
	ibcm_id_put(desk);
	return reason;
}

/* For a closed listener. Waits for the handlers, and rejects what still waits. */
void ibcm_desks_destroy(struct ibcm_id *listener)
{
	struct hlist_node *next;
	struct ibcm_id *desk;

	hlist_for_each_entry_safe(desk, next, &listener->listen.desks, desk.node)
		ibcm_id_destroy(desk, false);
}
