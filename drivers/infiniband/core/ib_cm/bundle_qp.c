// SPDX-License-Identifier: GPL-2.0
/*
 * Bundle QPs: UD QPs of our own, beside QP 1, for the channels of channel.c.
 *
 * ib_core signals each send on QP 1, allocates three buffers for each receive, and handles
 * all of a port's MADs in one thread with a ring of fixed size. A bundle QP signals few of
 * its sends, reuses its buffers, and deepens its ring as senders come. Each has a completion
 * worker of its own.
 *
 * A port opens a QP only when a channel needs it, and closes it when it has been idle. If a
 * driver cannot create the QP or the QP fails, the messages go to QP 1 as before. The QPs
 * have the Q_Key of QP 1, so that only privileged code can send to them.
 */
#include <compat/cq.h>
#include <linux/delay.h>
#include <rdma/ib_cache.h>

#include "ah_cache.h"
#include "bundle_qp.h"
#include "channel.h"
#include "device.h"
#include "rx.h"
#include "stats.h"
#include "tx.h"

#define SEND_RING		256
#define SIGNAL_INTERVAL		32
/* rxe and others add one entry to a ring, and round that up to a power of two. */
#define RECV_RING		2047
/* A ring is as deep as that of QP 1 for one sender, and each further one adds some buffers. */
#define FIRST_BUFFERS		512
#define BUFFERS_PER_SENDER	16
/* This must exceed the time for which a channel may send without an acknowledgment. */
#define IDLE_TIME		(2 * HZ)
#define RETRY_AFTER_ERROR	HZ
#define RETRY_AFTER_REFUSAL	(60 * HZ)
#define DRAIN_TIMEOUT		HZ

/* What the device writes for one receive. */
struct ibcm_rx_bundle {
	struct ib_grh grh;
	u8 bytes[IBCM_BUNDLE_SIZE];
};

/* A receive buffer. It belongs to the device or to the QP's completion worker. */
struct ibcm_recv_slot {
	struct ib_cqe cqe;
	struct list_head node;
	struct ibcm_rx_bundle *data;
	u64 dma;
};

/* A posted send; under the QP's lock. @bundle is NULL in a free slot. */
struct ibcm_send_slot {
	struct ib_cqe cqe;
	struct ibcm_tx_bundle *bundle;
	struct ibcm_ah *ah;
	u64 dma;
	u16 size;
};

/**
 * struct ibcm_bundle_qp - one UD QP with its rings
 * @port: constant
 * @cq: for sends and receives; constant
 * @qp: constant
 * @used_at: when it was last asked for, or has sent or received, in jiffies; needs no lock
 * @lock: guards the fields from @failed to @sends, and each post. It is taken with
 *	interrupts off, also under a channel's lock.
 * @failed: nothing more may be posted
 * @send_head: counts the sends that were posted
 * @send_tail: counts those whose slots are free again
 * @signalled: the value of @send_head after the last signalled send
 * @sends: the send ring
 * @recv_slots: all receive buffers. This field and the rest belong to the completion worker.
 * @recv_count: the length of @recv_slots
 * @period_start: when the current period of IBCM_PROBE_INTERVAL began, in jiffies
 * @probes: how many probes have arrived in this period
 * @earlier_probes: how many arrived in the one before
 */
struct ibcm_bundle_qp {
	struct ibcm_port *port;
	struct ib_cq *cq;
	struct ib_qp *qp;
	unsigned long used_at;

	spinlock_t lock;	/* see above */
	bool failed;
	u32 send_head;
	u32 send_tail;
	u32 signalled;
	struct ibcm_send_slot sends[SEND_RING];

	struct list_head recv_slots;
	u32 recv_count;
	unsigned long period_start;
	u32 probes;
	u32 earlier_probes;
};

static struct ib_device *ibcm_bundle_qp_device(const struct ibcm_bundle_qp *bqp)
{
	return bqp->port->dev->ibdev;
}

static unsigned int ibcm_bundle_qp_index(u32 channel)
{
	return channel % min_t(unsigned int, num_possible_cpus(), IBCM_MAX_BUNDLE_QPS);
}

/* Needs the QP's lock. */
static void ibcm_bundle_qp_fail(struct ibcm_bundle_qp *bqp, int status)
{
	if (bqp->failed)
		return;
	WRITE_ONCE(bqp->failed, true);
	ibcm_count_error(NULL, CM_REASON_SEND_FAILED, status);
	mod_delayed_work(ibcm_wq, &bqp->port->bundle_qps.work, 0);
}

struct ibcm_tx_bundle *ibcm_tx_bundle_alloc(void)
{
	struct ibcm_tx_bundle *bundle = kmalloc(sizeof(*bundle), GFP_ATOMIC | __GFP_NOWARN);

	if (bundle)
		bundle->length = IBCM_BUNDLE_HEADER_SIZE;
	return bundle;
}

static void ibcm_send_slot_release(struct ibcm_bundle_qp *bqp, const struct ibcm_send_slot *slot)
{
	ib_dma_unmap_single(ibcm_bundle_qp_device(bqp), slot->dma, slot->size, DMA_TO_DEVICE);
	ibcm_ah_put(slot->ah, true);
	kfree(slot->bundle);
}

/* Frees the oldest slots, up to and including @last. With NULL it frees them all. */
static void ibcm_bundle_qp_release_sends(struct ibcm_bundle_qp *bqp,
					 const struct ibcm_send_slot *last)
{
	struct ibcm_send_slot *oldest = NULL, done;

	spin_lock_irq(&bqp->lock);
	while (bqp->send_tail != bqp->send_head && (!last || (last != oldest && last->bundle))) {
		oldest = &bqp->sends[bqp->send_tail % SEND_RING];
		done = *oldest;
		oldest->bundle = NULL;
		WRITE_ONCE(bqp->send_tail, bqp->send_tail + 1);
		spin_unlock_irq(&bqp->lock);
		ibcm_send_slot_release(bqp, &done);
		spin_lock_irq(&bqp->lock);
	}
	spin_unlock_irq(&bqp->lock);
}

/* After an error the buffers are left alone until the QP has been destroyed. */
static bool ibcm_bundle_qp_check_status(struct ibcm_bundle_qp *bqp, const struct ib_wc *wc)
{
	if (wc->status == IB_WC_SUCCESS)
		return true;
	spin_lock_irq(&bqp->lock);
	ibcm_bundle_qp_fail(bqp, wc->status);
	spin_unlock_irq(&bqp->lock);
	return false;
}

static void ibcm_bundle_qp_send_done(struct ib_cq *cq, struct ib_wc *wc)
{
	if (ibcm_bundle_qp_check_status(cq->cq_context, wc))
		ibcm_bundle_qp_release_sends(cq->cq_context,
					     container_of(wc->wr_cqe, struct ibcm_send_slot, cqe));
}

/* Needs the QP's lock. */
static bool ibcm_bundle_qp_must_signal(const struct ibcm_bundle_qp *bqp)
{
	u32 unsignalled = bqp->send_head - bqp->signalled;

	/* Closing the QP waits for signalled sends, and a device's last DREQs have to leave. */
	if (unsignalled + 1 >= SIGNAL_INTERVAL || READ_ONCE(bqp->port->dev->removed))
		return true;
	/* A stale address handle may pin the slot of a deleted GID. */
	return unsignalled && bqp->sends[bqp->signalled % SEND_RING].bundle &&
	       !ibcm_ah_is_current(bqp->sends[bqp->signalled % SEND_RING].ah);
}

/* Needs the QP's lock. On success the ring owns what @send refers to. */
static int ibcm_bundle_qp_post_send(struct ibcm_bundle_qp *bqp, const struct ibcm_send_slot *send,
				    u32 qpn)
{
	struct ibcm_send_slot *slot = &bqp->sends[bqp->send_head % SEND_RING];
	bool signal = ibcm_bundle_qp_must_signal(bqp);
	struct ib_sge sge = { send->dma, send->size, bqp->port->pd->local_dma_lkey };
	struct ib_ud_wr wr = {
		.wr = {
			.wr_cqe = &slot->cqe,
			.sg_list = &sge,
			.num_sge = 1,
			.opcode = IB_WR_SEND,
			.send_flags = signal ? IB_SEND_SIGNALED : 0,
		},
		.ah = send->ah->ah,
		.remote_qpn = qpn,
		.remote_qkey = IB_QP1_QKEY,
	};
	int ret;

	if (bqp->failed)
		return -EIO;
	if (bqp->send_head - bqp->send_tail == SEND_RING)
		return -ENOBUFS;
	slot->cqe.done = ibcm_bundle_qp_send_done;
	ret = ib_post_send(bqp->qp, &wr.wr, NULL);
	if (ret) {
		ibcm_bundle_qp_fail(bqp, ret);
		return -EIO;
	}
	slot->bundle = send->bundle;
	slot->ah = send->ah;
	slot->dma = send->dma;
	slot->size = send->size;
	bqp->send_head++;
	if (signal)
		bqp->signalled = bqp->send_head;
	return 0;
}

static int ibcm_bundle_qp_send(struct ibcm_bundle_qp *bqp, struct ibcm_tx_bundle *bundle, u16 size,
			       struct rdma_ah_attr *attr, u32 qpn)
{
	struct ibcm_send_slot send = { .bundle = bundle, .size = size };
	struct ib_device *ibdev = ibcm_bundle_qp_device(bqp);
	unsigned long flags;
	int ret = -ENOMEM;

	send.ah = ibcm_ah_get(bqp->port, attr);
	if (IS_ERR(send.ah))
		return PTR_ERR(send.ah);
	send.dma = ib_dma_map_single(ibdev, bundle->bytes, size, DMA_TO_DEVICE);
	if (ib_dma_mapping_error(ibdev, send.dma))
		goto undo_ah;
	WRITE_ONCE(bqp->used_at, jiffies);
	spin_lock_irqsave(&bqp->lock, flags);
	ret = ibcm_bundle_qp_post_send(bqp, &send, qpn);
	spin_unlock_irqrestore(&bqp->lock, flags);
	if (!ret)
		return 0;

	ib_dma_unmap_single(ibdev, send.dma, size, DMA_TO_DEVICE);
undo_ah:
	ibcm_ah_put(send.ah, false);
	return ret;
}

/*
 * Sends the first @size bytes of @bundle, and takes it over on success. Returns -ENOBUFS if
 * the send ring is full for now.
 */
int ibcm_bundle_qp_post(struct ibcm_port *port, u32 channel, struct ibcm_tx_bundle *bundle,
			u16 size, struct rdma_ah_attr *attr, u32 qpn)
{
	struct ibcm_bundle_qp *bqp;
	int ret;

	rcu_read_lock();
	bqp = rcu_dereference(port->bundle_qps.open[ibcm_bundle_qp_index(channel)]);
	ret = bqp ? ibcm_tx_check(port, attr) : -EIO;
	if (!ret)
		ret = ibcm_bundle_qp_send(bqp, bundle, size, attr, qpn);
	rcu_read_unlock();
	return ret;
}

static void ibcm_bundle_qp_post_recv(struct ibcm_bundle_qp *bqp, struct ibcm_recv_slot *slot)
{
	struct ib_sge sge = { slot->dma, sizeof(*slot->data), bqp->port->pd->local_dma_lkey };
	struct ib_recv_wr wr = { .wr_cqe = &slot->cqe, .sg_list = &sge, .num_sge = 1 };
	int ret;

	spin_lock_irq(&bqp->lock);
	ret = bqp->failed ? 0 : ib_post_recv(bqp->qp, &wr, NULL);
	if (ret)
		ibcm_bundle_qp_fail(bqp, ret);
	spin_unlock_irq(&bqp->lock);
}

static void ibcm_bundle_qp_recv_done(struct ib_cq *cq, struct ib_wc *wc);

/* The buffer is zeroed, so that a driver's wrong length cannot disclose kernel memory. */
static bool ibcm_bundle_qp_add_buffer(struct ibcm_bundle_qp *bqp)
{
	struct ibcm_recv_slot *slot = kmalloc(sizeof(*slot), GFP_KERNEL);
	struct ibcm_rx_bundle *data = kzalloc(sizeof(*data), GFP_KERNEL);
	struct ib_device *ibdev = ibcm_bundle_qp_device(bqp);

	if (slot && data)
		slot->dma = ib_dma_map_single(ibdev, data, sizeof(*data), DMA_FROM_DEVICE);
	if (!slot || !data || ib_dma_mapping_error(ibdev, slot->dma)) {
		kfree(data);
		kfree(slot);
		return false;
	}
	slot->cqe.done = ibcm_bundle_qp_recv_done;
	slot->data = data;
	list_add(&slot->node, &bqp->recv_slots);
	bqp->recv_count++;
	ibcm_bundle_qp_post_recv(bqp, slot);
	return true;
}

static void ibcm_bundle_qp_deepen_ring(struct ibcm_bundle_qp *bqp, u32 senders)
{
	u32 depth = min_t(u32, FIRST_BUFFERS + (senders - 1) * BUFFERS_PER_SENDER, RECV_RING);

	while (bqp->recv_count < depth && ibcm_bundle_qp_add_buffer(bqp))
		;
}

/*
 * Counts a probe, and returns the credit for its sender: an equal share of the ring. A
 * request can take two buffers, since a REQ is followed by an RTU.
 */
static u16 ibcm_bundle_qp_grant_credit(struct ibcm_bundle_qp *bqp)
{
	unsigned long age = jiffies - bqp->period_start;
	u32 senders;

	if (age >= IBCM_PROBE_INTERVAL) {
		bqp->earlier_probes = age < 2 * IBCM_PROBE_INTERVAL ? bqp->probes : 0;
		bqp->probes = 0;
		bqp->period_start = jiffies;
	}
	bqp->probes++;
	senders = max(bqp->probes, bqp->earlier_probes);
	ibcm_bundle_qp_deepen_ring(bqp, senders);
	return max(bqp->recv_count / (2 * senders), 1U);
}

static void ibcm_bundle_qp_receive(struct ibcm_bundle_qp *bqp, struct ib_wc *wc,
				   struct ibcm_rx_bundle *data)
{
	size_t size = clamp_t(size_t, wc->byte_len, sizeof(data->grh), sizeof(*data));
	struct ibcm_bundle_header header;
	struct ibcm_port *port = bqp->port;
	enum cm_reason reason;

	reason = ibcm_bundle_decode_header(data->bytes, size - sizeof(data->grh), &header);
	if (!reason && !(header.flags & IBCM_BUNDLE_ACK) && header.epoch != port->epoch)
		reason = CM_REASON_MAD_BAD_HEADER;
	if (reason) {
		ibcm_rx_drop(NULL, reason);
		return;
	}
	WRITE_ONCE(bqp->used_at, jiffies);
	/* Drivers fill this in for QP 1 only. */
	wc->pkey_index = IBCM_BUNDLE_PKEY_INDEX;
	if (header.flags & IBCM_BUNDLE_ACK) {
		ibcm_channel_rx_ack(port, wc, &data->grh, &header);
		return;
	}
	if (header.flags & IBCM_BUNDLE_PROBE) {
		header.credit = ibcm_bundle_qp_grant_credit(bqp);
		ibcm_channel_rx_probe(port, wc, &data->grh, &header);
	}
	ibcm_rx_bundle(port, wc, &data->grh, data->bytes, header.length);
}

static void ibcm_bundle_qp_recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ibcm_recv_slot *slot = container_of(wc->wr_cqe, struct ibcm_recv_slot, cqe);
	struct ibcm_bundle_qp *bqp = cq->cq_context;
	struct ib_device *ibdev = cq->device;

	if (!ibcm_bundle_qp_check_status(bqp, wc))
		return;
	ib_dma_sync_single_for_cpu(ibdev, slot->dma, sizeof(*slot->data), DMA_FROM_DEVICE);
	ibcm_bundle_qp_receive(bqp, wc, slot->data);
	ib_dma_sync_single_for_device(ibdev, slot->dma, sizeof(*slot->data), DMA_FROM_DEVICE);
	ibcm_bundle_qp_post_recv(bqp, slot);
}

/* Some drivers call this without checking that there is one. */
static void ibcm_bundle_qp_event(struct ib_event *event, void *context)
{
}

static void ibcm_bundle_qp_destroy(struct ibcm_bundle_qp *bqp)
{
	struct ib_device *ibdev = ibcm_bundle_qp_device(bqp);
	struct ibcm_recv_slot *slot, *next;

	spin_lock_irq(&bqp->lock);
	WRITE_ONCE(bqp->failed, true);
	spin_unlock_irq(&bqp->lock);
	if (!IS_ERR_OR_NULL(bqp->qp))
		ib_destroy_qp(bqp->qp);
	if (!IS_ERR(bqp->cq)) {
		cm_await_notifications(ibdev);
		/* This waits for the completion worker. */
		ib_free_cq(bqp->cq);
	}
	ibcm_bundle_qp_release_sends(bqp, NULL);
	list_for_each_entry_safe(slot, next, &bqp->recv_slots, node) {
		ib_dma_unmap_single(ibdev, slot->dma, sizeof(*slot->data), DMA_FROM_DEVICE);
		kfree(slot->data);
		kfree(slot);
	}
	kvfree(bqp);
}

/* The first buffers are posted before the QP can receive, and so before the worker runs. */
static int ibcm_bundle_qp_start(struct ibcm_bundle_qp *bqp)
{
	struct ib_qp_attr attr = {
		.qp_state = IB_QPS_INIT,
		.pkey_index = IBCM_BUNDLE_PKEY_INDEX,
		.port_num = bqp->port->num,
		.qkey = IB_QP1_QKEY,
	};
	int ret;

	ret = ib_modify_qp(bqp->qp, &attr,
			   IB_QP_STATE | IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_QKEY);
	if (ret)
		return ret;
	ibcm_bundle_qp_deepen_ring(bqp, 1);
	if (bqp->recv_count < FIRST_BUFFERS)
		return -ENOMEM;
	attr.qp_state = IB_QPS_RTR;
	ret = ib_modify_qp(bqp->qp, &attr, IB_QP_STATE);
	attr.qp_state = IB_QPS_RTS;
	return ret ?: ib_modify_qp(bqp->qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN);
}

static struct ibcm_bundle_qp *ibcm_bundle_qp_create(struct ibcm_port *port)
{
	struct ibcm_bundle_qp *bqp = kvzalloc(sizeof(*bqp), GFP_KERNEL);
	struct ib_qp_init_attr init = {
		.event_handler = ibcm_bundle_qp_event,
		.cap = { SEND_RING, RECV_RING, .max_send_sge = 1, .max_recv_sge = 1 },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_UD,
		.port_num = port->num,
	};

	if (!bqp)
		return NULL;
	bqp->port = port;
	bqp->used_at = jiffies;
	spin_lock_init(&bqp->lock);
	INIT_LIST_HEAD(&bqp->recv_slots);
	bqp->cq = ib_alloc_cq_any(port->dev->ibdev, bqp, SEND_RING + RECV_RING,
				  IB_POLL_UNBOUND_WORKQUEUE);
	if (!IS_ERR(bqp->cq)) {
		init.send_cq = bqp->cq;
		init.recv_cq = bqp->cq;
		bqp->qp = ib_create_qp(port->pd, &init);
	}
	if (!IS_ERR_OR_NULL(bqp->qp) && !ibcm_bundle_qp_start(bqp))
		return bqp;
	ibcm_bundle_qp_destroy(bqp);
	return NULL;
}

static bool ibcm_bundle_qp_is_drained(struct ibcm_bundle_qp *bqp)
{
	return READ_ONCE(bqp->failed) || (s32)(READ_ONCE(bqp->send_tail) - bqp->signalled) >= 0;
}

static void ibcm_bundle_qp_close(struct ibcm_bundle_qp __rcu **place)
{
	struct ibcm_bundle_qp *bqp = rcu_replace_pointer(*place, NULL, true);
	unsigned long deadline = jiffies + DRAIN_TIMEOUT;

	if (!bqp)
		return;
	synchronize_rcu();
	while (!ibcm_bundle_qp_is_drained(bqp) && time_before(jiffies, deadline))
		usleep_range(USEC_PER_MSEC, 2 * USEC_PER_MSEC);
	ibcm_bundle_qp_destroy(bqp);
}

/* A packet beyond the port's MTU is an error of the QP, or is silently dropped. */
static bool ibcm_port_fits_bundles(struct ibcm_port *port)
{
	struct ib_port_attr attr;

	return !ib_query_port(port->dev->ibdev, port->num, &attr) &&
	       ib_mtu_enum_to_int(attr.active_mtu) >= IBCM_BUNDLE_SIZE;
}

static bool ibcm_port_may_open_bundle_qp(struct ibcm_port *port)
{
	unsigned long retry_at = READ_ONCE(port->bundle_qps.retry_at);

	return !READ_ONCE(port->dev->removed) &&
	       !cm_has_quirk(port->dev->ibdev, CM_QUIRK_UD_HIDES_SENDER) &&
	       !time_in_range_open(jiffies, retry_at - RETRY_AFTER_REFUSAL, retry_at);
}

/* Opens or closes one QP as needed. Returns true if it is open afterwards. */
static bool ibcm_bundle_qp_update(struct ibcm_port *port, unsigned int index)
{
	struct ibcm_bundle_qps *qps = &port->bundle_qps;
	struct ibcm_bundle_qp *bqp = rcu_dereference_protected(qps->open[index], true);
	bool wanted = test_and_clear_bit(index, &qps->wanted);

	if (!bqp && wanted && ibcm_port_may_open_bundle_qp(port)) {
		bqp = ibcm_port_fits_bundles(port) ? ibcm_bundle_qp_create(port) : NULL;
		if (!bqp)
			WRITE_ONCE(qps->retry_at, jiffies + RETRY_AFTER_REFUSAL);
		rcu_assign_pointer(qps->open[index], bqp);
	}
	if (!bqp)
		return false;
	if (READ_ONCE(bqp->failed))
		WRITE_ONCE(qps->retry_at, jiffies + RETRY_AFTER_ERROR);
	else if (time_before(jiffies, READ_ONCE(bqp->used_at) + IDLE_TIME))
		return true;
	ibcm_bundle_qp_close(&qps->open[index]);
	return false;
}

static void ibcm_bundle_qps_work(struct work_struct *work)
{
	struct ibcm_port *port = container_of(work, struct ibcm_port, bundle_qps.work.work);
	bool any_open = false;
	unsigned int index;

	mutex_lock(&port->bundle_qps.lock);
	for (index = 0; index < IBCM_MAX_BUNDLE_QPS; index++)
		any_open |= ibcm_bundle_qp_update(port, index);
	mutex_unlock(&port->bundle_qps.lock);
	if (any_open)
		queue_delayed_work(ibcm_wq, &port->bundle_qps.work, IDLE_TIME / 4);
}

/*
 * Returns the number of the QP for @channel. If it is not open, returns 0 and has it
 * opened; or returns -EOPNOTSUPP if that has failed lately.
 */
int ibcm_bundle_qp_request(struct ibcm_port *port, u32 channel)
{
	unsigned int index = ibcm_bundle_qp_index(channel);
	struct ibcm_bundle_qps *qps = &port->bundle_qps;
	struct ibcm_bundle_qp *bqp;
	int qpn = 0;

	rcu_read_lock();
	bqp = rcu_dereference(qps->open[index]);
	if (bqp && !READ_ONCE(bqp->failed)) {
		WRITE_ONCE(bqp->used_at, jiffies);
		qpn = bqp->qp->qp_num;
	} else if (!rcu_dereference(port->agent) || !ibcm_port_may_open_bundle_qp(port)) {
		qpn = -EOPNOTSUPP;
	} else if (!test_and_set_bit(index, &qps->wanted)) {
		mod_delayed_work(ibcm_wq, &qps->work, 0);
	}
	rcu_read_unlock();
	return qpn;
}

void ibcm_bundle_qps_init(struct ibcm_port *port)
{
	mutex_init(&port->bundle_qps.lock);
	port->bundle_qps.retry_at = jiffies;
	INIT_DELAYED_WORK(&port->bundle_qps.work, ibcm_bundle_qps_work);
}

/* The device is marked as removed, and nobody can see the port as open any more. */
void ibcm_bundle_qps_exit(struct ibcm_port *port)
{
	struct ibcm_bundle_qps *qps = &port->bundle_qps;
	unsigned int index;

	mutex_lock(&qps->lock);
	for (index = 0; index < IBCM_MAX_BUNDLE_QPS; index++)
		ibcm_bundle_qp_close(&qps->open[index]);
	mutex_unlock(&qps->lock);
	/* A QP can queue the work item until it is closed. */
	cancel_delayed_work_sync(&qps->work);
}
