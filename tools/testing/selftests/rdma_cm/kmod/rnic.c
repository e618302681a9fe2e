// SPDX-License-Identifier: GPL-2.0
/*
 * The driver of scripted_rnic: an iWARP device that records its calls and raises scripted events.
 */
#include <linux/delay.h>
#include <linux/inet.h>
#include <linux/module.h>
#include <linux/netdevice.h>

#include "rnic.h"

struct rnic *rnic;

static DECLARE_WAIT_QUEUE_HEAD(qp_waiters);

/* As in a real driver, the event and its data are gone once the callback returns. */
static int rnic_raise_one(struct iw_cm_id *id, struct iw_cm_event *event)
{
	static char data[sizeof(RNIC_DATA)];
	unsigned long flags;
	int ret;

	event->ird = RNIC_IRD;
	event->ord = RNIC_ORD;
	if (event->event == IW_CM_EVENT_CONNECT_REPLY) {
		event->local_addr = id->m_local_addr;
		event->remote_addr = id->m_remote_addr;
	}
	spin_lock_irqsave(&rnic->lock, flags);
	if (event->event == IW_CM_EVENT_CONNECT_REQUEST ||
	    event->event == IW_CM_EVENT_CONNECT_REPLY) {
		event->private_data = memcpy(data, RNIC_DATA, sizeof(data));
		event->private_data_len = sizeof(data);
	}
	ret = id->event_handler(id, event);
	memset(data, 0xff, sizeof(data));
	memset(event, 0xff, sizeof(*event));
	spin_unlock_irqrestore(&rnic->lock, flags);
	return ret;
}

int rnic_raise_request_between(const struct sockaddr_storage *local,
			       const struct sockaddr_storage *remote)
{
	struct iw_cm_event event = { .event = IW_CM_EVENT_CONNECT_REQUEST };
	int ret;

	if (!rnic->listener || rnic->requests == RNIC_REQUESTS)
		return -ENOSPC;
	event.provider_data = &rnic->answers[rnic->requests];
	event.local_addr = *local;
	event.remote_addr = *remote;
	ret = rnic_raise_one(rnic->listener, &event);
	if (!ret)
		rnic->requests++;
	return ret;
}

int rnic_raise_request(void)
{
	struct iw_cm_id *listener = rnic->listener;

	if (!listener)
		return -ENOSPC;
	return rnic_raise_request_between(&listener->m_local_addr, &listener->m_local_addr);
}

void rnic_raise(const struct scripted_event *events)
{
	for (; events->type; events++) {
		struct iw_cm_event event = { .event = events->type, .status = events->status };

		if (events->type == IW_CM_EVENT_CONNECT_REQUEST)
			rnic_raise_request();
		else if (!rnic->conn || rnic_raise_one(rnic->conn, &event))
			rnic_journal_add("event %d was not taken", events->type);
	}
}

/*
 * Every driver call ends here. It raises the scripted events and then waits a little, so that a
 * handler that could run before the call returns does so.
 */
static int rnic_finish_call(void)
{
	const struct scripted_event *events = rnic->events;
	int result = rnic->result;

	rnic->events = NULL;
	rnic->result = 0;
	if (events) {
		rnic_raise(events);
		msleep(QUIET_MS);
	}
	return result;
}

static void rnic_replace_id(struct iw_cm_id **place, struct iw_cm_id *id)
{
	if (id)
		id->add_ref(id);
	swap(*place, id);
	if (id)
		id->rem_ref(id);
}

void rnic_select_connection(struct iw_cm_id *id)
{
	rnic_replace_id(&rnic->conn, id);
}

void rnic_reset(void)
{
	rnic_replace_id(&rnic->listener, NULL);
	rnic_replace_id(&rnic->conn, NULL);
	rnic->events = NULL;
	rnic->result = 0;
	rnic->requests = 0;
	memset(rnic->answers, 0, sizeof(rnic->answers));
	atomic_set(&rnic->qp_refs, 0);
}

static int rnic_connect(struct iw_cm_id *id, struct iw_cm_conn_param *param)
{
	rnic_replace_id(&rnic->conn, id);
	rnic->param = *param;
	rnic_journal_add("iw_connect");
	return rnic_finish_call();
}

static int rnic_accept(struct iw_cm_id *id, struct iw_cm_conn_param *param)
{
	atomic_inc(id->provider_data);
	rnic_replace_id(&rnic->conn, id);
	rnic->param = *param;
	rnic_journal_add("iw_accept");
	return rnic_finish_call();
}

static int rnic_reject(struct iw_cm_id *id, const void *data, u8 len)
{
	atomic_inc(id->provider_data);
	rnic_journal_add("iw_reject");
	return rnic_finish_call();
}

static int rnic_create_listen(struct iw_cm_id *id, int backlog)
{
	rnic_replace_id(&rnic->listener, id);
	rnic->backlog = backlog;
	rnic_journal_add("iw_create_listen");
	return rnic_finish_call();
}

static int rnic_destroy_listen(struct iw_cm_id *id)
{
	rnic_journal_add("iw_destroy_listen");
	return rnic_finish_call();
}

static int rnic_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			  struct ib_udata *udata)
{
	rnic_journal_add("QP to %s%s",
			 attr->qp_state == IB_QPS_SQD ? "SQD" :
			 attr->qp_state == IB_QPS_ERR ? "ERR" :
							"another state",
			 atomic_read(&rnic->qp_refs) ? "" : " without a reference");
	return rnic_finish_call();
}

static struct ib_qp *rnic_get_qp(struct ib_device *ibdev, int qpn)
{
	return qpn == RNIC_QPN ? &rnic->qp : NULL;
}

static void rnic_add_ref(struct ib_qp *qp)
{
	atomic_inc(&rnic->qp_refs);
}

static void rnic_rem_ref(struct ib_qp *qp)
{
	if (atomic_dec_return(&rnic->qp_refs) < 0)
		rnic_journal_add("one iw_rem_ref too many");
	wake_up(&qp_waiters);
}

bool rnic_wait_qp_unused(void)
{
	return wait_event_timeout(qp_waiters, !atomic_read(&rnic->qp_refs), TIMEOUT_JIFFIES);
}

static int rnic_query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			     struct ib_udata *udata)
{
	return 0;
}

static int rnic_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	attr->gid_tbl_len = 1;
	attr->active_speed = IB_SPEED_SDR;
	attr->active_width = IB_WIDTH_1X;
	return 0;
}

static int rnic_query_gid(struct ib_device *ibdev, u32 port, int index, union ib_gid *gid)
{
	memset(gid, 0, sizeof(*gid));
	memcpy(gid->raw, &ibdev->node_guid, sizeof(ibdev->node_guid));
	return 0;
}

static int rnic_get_port_immutable(struct ib_device *ibdev, u32 port,
				   struct ib_port_immutable *immutable)
{
	immutable->gid_tbl_len = 1;
	immutable->core_cap_flags = RDMA_CORE_PORT_IWARP;
	return 0;
}

static void rnic_unsupported_verb(void)
{
	WARN_ONCE(1, "scripted_rnic has no data path\n");
}

static const struct ib_device_ops rnic_ops = {
	.owner = THIS_MODULE,
	.query_device = rnic_query_device,
	.query_port = rnic_query_port,
	.query_gid = rnic_query_gid,
	.get_port_immutable = rnic_get_port_immutable,
	.modify_qp = rnic_modify_qp,
	.iw_connect = rnic_connect,
	.iw_accept = rnic_accept,
	.iw_reject = rnic_reject,
	.iw_create_listen = rnic_create_listen,
	.iw_destroy_listen = rnic_destroy_listen,
	.iw_get_qp = rnic_get_qp,
	.iw_add_ref = rnic_add_ref,
	.iw_rem_ref = rnic_rem_ref,

	/* ib_core hides a device from rdma_cm if one of these is NULL. */
	.alloc_pd = (void *)rnic_unsupported_verb,
	.dealloc_pd = (void *)rnic_unsupported_verb,
	.create_qp = (void *)rnic_unsupported_verb,
	.destroy_qp = (void *)rnic_unsupported_verb,
	.post_send = (void *)rnic_unsupported_verb,
	.post_recv = (void *)rnic_unsupported_verb,
	.create_cq = (void *)rnic_unsupported_verb,
	.destroy_cq = (void *)rnic_unsupported_verb,
	.poll_cq = (void *)rnic_unsupported_verb,
	.req_notify_cq = (void *)rnic_unsupported_verb,
	.get_dma_mr = (void *)rnic_unsupported_verb,
	.reg_user_mr = (void *)rnic_unsupported_verb,
	.dereg_mr = (void *)rnic_unsupported_verb,
};

static int rnic_register_on(struct net_device *netdev, __be32 address)
{
	int ret;

	rnic = ib_alloc_device(rnic, ibdev);
	if (!rnic)
		return -ENOMEM;
	spin_lock_init(&rnic->lock);
	rnic->ifindex = netdev->ifindex;
	rnic->address.sin_family = AF_INET;
	rnic->address.sin_addr.s_addr = address;
	rnic->address.sin_port = htons(7000);
	rnic->qp.device = &rnic->ibdev;
	rnic->qp.real_qp = &rnic->qp;
	rnic->qp.qp_type = IB_QPT_RC;
	rnic->qp.qp_num = RNIC_QPN;
	rnic->qp.port = 1;
	rnic->ibdev.node_type = RDMA_NODE_RNIC;
	rnic->ibdev.phys_port_cnt = 1;
	rnic->ibdev.num_comp_vectors = 1;
	memcpy(&rnic->ibdev.node_guid, netdev->dev_addr, ETH_ALEN);
	ib_set_device_ops(&rnic->ibdev, &rnic_ops);

	ret = ib_device_set_netdev(&rnic->ibdev, netdev, 1) ?:
	      ib_register_device(&rnic->ibdev, "scripted%d", NULL);
	if (ret)
		ib_dealloc_device(&rnic->ibdev);
	return ret;
}

int rnic_register(const char *netdev_name, const char *address)
{
	struct net_device *netdev = dev_get_by_name(&init_net, netdev_name);
	int ret;

	if (!netdev)
		return -ENODEV;
	ret = rnic_register_on(netdev, in_aton(address));
	dev_put(netdev);
	return ret;
}

void rnic_unregister(void)
{
	ib_unregister_device(&rnic->ibdev);
	ib_dealloc_device(&rnic->ibdev);
}
