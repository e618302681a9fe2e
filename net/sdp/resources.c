// SPDX-License-Identifier: GPL-2.0
/*
 * A connection's PD and CQs. Real adapters create and destroy each by a firmware command, so those
 * of an ended connection are kept for a short time as spares, for the device's next connections.
 *
 * They are not shared between open connections: an rkey is valid in a whole PD, and a task that
 * polls its own CQ needs no other thread to hand it its completions. The QP is not reused, because
 * its number is in time-wait at both ends.
 */
#include <compat/cq.h>

#include "resources.h"

#define SDP_MAX_SPARES		64
#define SDP_SPARE_LIFETIME	(2 * HZ)
#define SDP_DRAIN_TIMEOUT	(HZ / 20)

/**
 * struct sdp_spares - the spare resources of one device
 * @list: the struct sdp_resources, oldest first
 * @count: how many there are
 * @expire_work: destroys those that have not been needed
 *
 * sdp_spares_lock guards @list and @count, and keeps the struct in sdp_devices.
 */
struct sdp_spares {
	struct list_head list;
	u32 count;
	struct delayed_work expire_work;
};

/* Each device's struct sdp_spares, by the device's index. A connection can outlast its entry. */
static DEFINE_XARRAY(sdp_devices);
static DEFINE_SPINLOCK(sdp_spares_lock);

/* The completion handler of both CQs. It may run in any context. */
static void sdp_comp_handler(struct ib_cq *cq, void *context)
{
	struct sdp_resources *res = context;
	unsigned long flags;

	/*
	 * This is a release: siw has just disarmed the CQ, and that store must not be ordered after
	 * our next arming.
	 */
	clear_bit_unlock(cq == res->cqs[SDP_RECV_QUEUE] ? SDP_RECV_QUEUE : SDP_SEND_QUEUE,
			 &res->armed);
	/*
	 * The task that clears SDP_NEEDS_PROGRESS must see the bit above clear, or it will not
	 * rearm.
	 */
	smp_mb__after_atomic();
	spin_lock_irqsave(&res->lock, flags);
	if (res->ssk)
		sdp_request_progress(res->ssk);
	else
		wake_up(&res->drain_wait);
	spin_unlock_irqrestore(&res->lock, flags);
}

/* Like ib_poll_cq(). */
int sdp_resources_poll(struct sdp_resources *res, enum sdp_queue queue, int count,
		       struct ib_wc *wcs)
{
	int i;

	count = ib_poll_cq(res->cqs[queue], count, wcs);
	for (i = 0; i < count; i++)
		res->outstanding -= !!wcs[i].wr_cqe;
	return count;
}

/* Arm a CQ. Returns true if a completion has arrived since the poll and will not be notified. */
bool sdp_resources_arm(struct sdp_resources *res, enum sdp_queue queue)
{
	if (test_and_set_bit(queue, &res->armed) ||
	    ib_req_notify_cq(res->cqs[queue], IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) <= 0)
		return false;
	/* bnxt_re does not arm a CQ for which it reports a missed completion. */
	clear_bit(queue, &res->armed);
	return true;
}

static void sdp_resources_destroy(struct sdp_resources *res)
{
	int queue;

	cm_await_notifications(res->pd->device);
	for (queue = 0; queue < SDP_QUEUES; queue++)
		if (res->cqs[queue])
			ib_destroy_cq(res->cqs[queue]);
	ib_dealloc_pd(res->pd);
	kfree(res);
}

static struct sdp_resources *sdp_resources_create(struct ib_device *device, u32 depth, u32 vector)
{
	struct ib_cq_init_attr attr = { .cqe = depth, .comp_vector = vector };
	struct sdp_resources *res = kzalloc(sizeof(*res), GFP_KERNEL);
	struct ib_cq *cq;
	int queue;

	if (!res)
		return NULL;
	res->depth = depth;
	spin_lock_init(&res->lock);
	init_waitqueue_head(&res->drain_wait);
	res->pd = ib_alloc_pd(device, 0);
	if (IS_ERR(res->pd)) {
		kfree(res);
		return NULL;
	}
	for (queue = 0; queue < SDP_QUEUES; queue++) {
		cq = ib_create_cq(device, sdp_comp_handler, NULL, res, &attr);
		if (IS_ERR(cq)) {
			sdp_resources_destroy(res);
			return NULL;
		}
		res->cqs[queue] = cq;
	}
	return res;
}

/* Takes the newest spare, so that those which are not needed expire. */
static struct sdp_resources *sdp_take_spare(struct ib_device *device, u32 depth)
{
	struct sdp_resources *res, *found = NULL;
	struct sdp_spares *spares;

	spin_lock(&sdp_spares_lock);
	spares = xa_load(&sdp_devices, device->index);
	if (!spares)
		goto out;
	list_for_each_entry_reverse(res, &spares->list, node) {
		if (res->depth == depth) {
			list_del(&res->node);
			spares->count--;
			found = res;
			break;
		}
	}
out:
	spin_unlock(&sdp_spares_lock);
	return found;
}

static void sdp_resources_attach(struct sdp_resources *res, struct sdp_sock *ssk)
{
	spin_lock_irq(&res->lock);
	res->ssk = ssk;
	spin_unlock_irq(&res->lock);
}

/*
 * Returns empty CQs of @depth and a PD, or NULL. The caller holds @ssk until it detaches them, and
 * @device until it puts them.
 */
struct sdp_resources *sdp_resources_get(struct sdp_sock *ssk, struct ib_device *device, u32 depth)
{
	struct sdp_resources *res = sdp_take_spare(device, depth);

	if (!res)
		res = sdp_resources_create(device, depth, ssk->index % device->num_comp_vectors);
	if (res)
		sdp_resources_attach(res, ssk);
	return res;
}

/* From now on, completions mean nothing to the socket. */
void sdp_resources_detach(struct sdp_resources *res)
{
	sdp_resources_attach(res, NULL);
}

static void sdp_resources_discard(struct sdp_resources *res, enum sdp_queue queue)
{
	struct ib_wc wc;

	while (sdp_resources_poll(res, queue, 1, &wc) > 0)
		;
}

static bool sdp_resources_are_drained(struct sdp_resources *res)
{
	do {
		sdp_resources_discard(res, SDP_SEND_QUEUE);
		sdp_resources_discard(res, SDP_RECV_QUEUE);
		if (!res->outstanding)
			return true;
	} while (sdp_resources_arm(res, SDP_SEND_QUEUE) || sdp_resources_arm(res, SDP_RECV_QUEUE));
	return false;
}

/* Returns the device's spares if they have room for one more. The caller holds sdp_spares_lock. */
static struct sdp_spares *sdp_spares_with_room(struct ib_device *device)
{
	struct sdp_spares *spares = xa_load(&sdp_devices, device->index);

	return spares && spares->count < SDP_MAX_SPARES ? spares : NULL;
}

/*
 * Wait a little for the flush of the QP, which is in the error state and has been detached. This
 * must precede the QP's destruction: when irdma polls a completion, it follows a pointer to the QP.
 */
void sdp_resources_drain(struct sdp_resources *res)
{
	bool wanted;

	spin_lock(&sdp_spares_lock);
	wanted = sdp_spares_with_room(res->pd->device);
	spin_unlock(&sdp_spares_lock);
	if (wanted)
		wait_event_timeout(res->drain_wait, sdp_resources_are_drained(res),
				   SDP_DRAIN_TIMEOUT);
}

/* The QP and its MRs have been destroyed. Only what is known to be empty becomes a spare. */
void sdp_resources_put(struct sdp_resources *res)
{
	struct sdp_spares *spares = NULL;

	spin_lock(&sdp_spares_lock);
	if (!res->outstanding && !atomic_read(&res->pd->usecnt))
		spares = sdp_spares_with_room(res->pd->device);
	if (spares) {
		res->expires = jiffies + SDP_SPARE_LIFETIME;
		list_add_tail(&res->node, &spares->list);
		spares->count++;
		queue_delayed_work(sdp_wq, &spares->expire_work, SDP_SPARE_LIFETIME);
	}
	spin_unlock(&sdp_spares_lock);
	if (!spares)
		sdp_resources_destroy(res);
}

static struct sdp_resources *sdp_take_expired_spare(struct sdp_spares *spares)
{
	struct sdp_resources *res;

	spin_lock(&sdp_spares_lock);
	res = list_first_entry_or_null(&spares->list, struct sdp_resources, node);
	if (res && time_before(jiffies, res->expires)) {
		queue_delayed_work(sdp_wq, &spares->expire_work,
				   max_t(long, res->expires - jiffies, 1));
		res = NULL;
	} else if (res) {
		list_del(&res->node);
		spares->count--;
	}
	spin_unlock(&sdp_spares_lock);
	return res;
}

static void sdp_spares_expire_work(struct work_struct *work)
{
	struct sdp_spares *spares = container_of(work, struct sdp_spares, expire_work.work);
	struct sdp_resources *res;

	while ((res = sdp_take_expired_spare(spares))) {
		sdp_resources_destroy(res);
		cond_resched();
	}
}

static int sdp_spares_add_device(struct ib_device *device)
{
	struct sdp_spares *spares = kzalloc(sizeof(*spares), GFP_KERNEL);
	int ret;

	if (!spares)
		return -ENOMEM;
	INIT_LIST_HEAD(&spares->list);
	INIT_DELAYED_WORK(&spares->expire_work, sdp_spares_expire_work);
	ret = xa_insert(&sdp_devices, device->index, spares, GFP_KERNEL);
	if (ret)
		kfree(spares);
	return ret;
}

static void sdp_spares_remove_device(struct ib_device *device, void *unused)
{
	struct sdp_resources *res, *next;
	struct sdp_spares *spares;

	spin_lock(&sdp_spares_lock);
	spares = xa_erase(&sdp_devices, device->index);
	spin_unlock(&sdp_spares_lock);
	cancel_delayed_work_sync(&spares->expire_work);
	list_for_each_entry_safe(res, next, &spares->list, node)
		sdp_resources_destroy(res);
	kfree(spares);
}

static struct ib_client sdp_spares_client = {
	.name = "sdp_spares",
	.add = sdp_spares_add_device,
	.remove = sdp_spares_remove_device,
};

int __init sdp_resources_init(void)
{
	return ib_register_client(&sdp_spares_client);
}

void sdp_resources_exit(void)
{
	ib_unregister_client(&sdp_spares_client);
}
