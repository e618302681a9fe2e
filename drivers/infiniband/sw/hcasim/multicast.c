// SPDX-License-Identifier: GPL-2.0
/* Multicast: attaching QPs to groups, and delivering a group's packets to them. */

#include "verbs.h"

/* One QP's membership of one group. It is on its port's list, under hcasim_lock. */
struct attachment {
	struct list_head list;
	struct hcasim_qp *qp;
	union ib_gid mgid;
	u16 mlid;
};

static bool hcasim_multicast_matches(const struct hcasim_port *port,
				     const struct attachment *attachment, const union ib_gid *mgid,
				     u16 mlid)
{
	return !memcmp(&attachment->mgid, mgid, sizeof(*mgid)) &&
	       (hcasim_is_roce(port) || attachment->mlid == mlid);
}

void hcasim_multicast_deliver(struct hcasim_port *port, const struct hcasim_packet *pkt)
{
	struct attachment *attachment;

	if (pkt->dest_qp != IB_MULTICAST_QPN) {
		port->counters[HCASIM_BAD_QP]++;
		return;
	}
	list_for_each_entry(attachment, &port->attachments, list)
		if (hcasim_multicast_matches(port, attachment, &pkt->dgid, pkt->dlid))
			hcasim_port_deliver(port, attachment->qp, pkt);
}

/* Detaches @qp from one group, or from all if @mgid is NULL. Returns true if it was attached. */
static bool hcasim_multicast_detach(struct hcasim_qp *qp, const union ib_gid *mgid, u16 mlid)
{
	struct attachment *attachment, *next;
	struct hcasim_port *port;
	bool found = false;

	for (port = qp->hca->ports; port < hcasim_ports_end(qp->hca); port++) {
		list_for_each_entry_safe(attachment, next, &port->attachments, list) {
			if (attachment->qp != qp ||
			    (mgid && !hcasim_multicast_matches(port, attachment, mgid, mlid)))
				continue;
			list_del(&attachment->list);
			kfree(attachment);
			found = true;
		}
	}
	return found;
}

void hcasim_multicast_detach_all(struct hcasim_qp *qp)
{
	if (qp->ibqp.qp_type == IB_QPT_UD)
		hcasim_multicast_detach(qp, NULL, 0);
}

static int hcasim_attach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 mlid)
{
	struct attachment *attachment = kmalloc(sizeof(*attachment), GFP_KERNEL);
	struct hcasim_qp *qp = to_qp(ibqp);

	if (!attachment)
		return -ENOMEM;
	*attachment = (struct attachment) { .qp = qp, .mgid = *mgid, .mlid = mlid };
	mutex_lock(&hcasim_lock);
	/* A QP that is attached twice gets each packet once. */
	hcasim_multicast_detach(qp, mgid, mlid);
	list_add_tail(&attachment->list, &hcasim_qp_port(qp)->attachments);
	mutex_unlock(&hcasim_lock);
	return 0;
}

static int hcasim_detach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 mlid)
{
	bool found;

	mutex_lock(&hcasim_lock);
	found = hcasim_multicast_detach(to_qp(ibqp), mgid, mlid);
	mutex_unlock(&hcasim_lock);
	return found ? 0 : -EINVAL;
}

const struct ib_device_ops hcasim_multicast_ops = {
	.attach_mcast = hcasim_attach_mcast,
	.detach_mcast = hcasim_detach_mcast,
};
