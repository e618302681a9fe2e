// SPDX-License-Identifier: GPL-2.0
/*
 * Reporting the ports on which ib_cm has no QP 1. Such a port stays registered and may
 * look active, but no request ever arrives there.
 */
#include "../netlink/netlink.h"
#include "journal.h"

/* @id has begun to listen. That succeeds, so only the journal learns of these ports. */
void rcm_journal_unusable_ports(struct rcm_id *id)
{
	struct rcm_id *listener = id->parent ?: id;
	struct ib_device *ibdev = id->pub.device;
	struct rcm_id_info id_info;
	struct rcm_failure failure;
	unsigned int num;
	int error;

	rdma_for_each_port(ibdev, num) {
		error = ib_cm_port_error(ibdev, num);
		if (!error || (id->pub.port_num && id->pub.port_num != num))
			continue;
		trace_cm_failure(listener, CM_REASON_NO_QP1, error);
		failure = rcm_make_failure(CM_REASON_NO_QP1, error, RDMA_CM_STEP_LISTEN);
		rcm_get_id_info(listener, &id_info);
		rcm_id_info_set_port(&id_info, ibdev, num, NULL);
		rcm_journal_write(rcm_namespace(rcm_net(listener)), &failure, &id_info);
	}
}

static int put_if_unusable(struct sk_buff *skb, struct netlink_callback *cb,
			   struct rcm_device *dev, u32 num)
{
	int error = ib_cm_port_error(dev->ibdev, num);
	void *header;

	if (!error)
		return 0;
	header = rcm_nl_begin_record(skb, cb);
	return rcm_nl_end_record(skb, header, !header || rcm_nl_put_port(skb, dev->ibdev, num) ||
				 nla_put_u32(skb, RDMA_CM_A_ERROR, -error));
}

int rdma_cm_nl_unusable_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	return rcm_nl_dump_ports(skb, cb, put_if_unusable);
}
