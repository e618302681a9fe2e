// SPDX-License-Identifier: GPL-2.0
/* Choosing an id's transport, and what is common to all transports. */
#include "transport.h"

const struct rcm_transport *rcm_transport_for(struct ib_device *ibdev, u32 port_num,
					      enum ib_qp_type qp_type)
{
	if (rdma_cap_iw_cm(ibdev, port_num))
		return &rcm_iwarp_transport;
	return qp_type == IB_QPT_UD ? &rcm_sidr_transport : &rcm_ib_transport;
}

/*
 * The lower layer reports failures by the tag of its id. When it cannot even create that id, we
 * have to record the failure for it. Returns @error.
 */
void *rcm_lower_create_failed(struct rcm_id *id, void *error)
{
	enum cm_reason reason = CM_REASON_DEVICE_REMOVED;

	if (PTR_ERR(error) == -ENOMEM)
		reason = CM_REASON_NO_MEMORY;
	else if (PTR_ERR(error) != -ENODEV)
		reason = CM_REASON_SERVICE_IN_USE;
	rcm_record_failure(id, reason, PTR_ERR(error), NULL);
	return error;
}

/* An id that has no device yet is taken for InfiniBand's. */
static const struct rcm_transport *rcm_transport_or_default(struct rdma_cm_id *id)
{
	return to_rcm_id(id)->transport ?: &rcm_ib_transport;
}

const char *__attribute_const__ rdma_reject_msg(struct rdma_cm_id *id, int reason)
{
	return rcm_transport_or_default(id)->reject_msg(reason);
}
EXPORT_SYMBOL(rdma_reject_msg);

const void *rdma_consumer_reject_data(struct rdma_cm_id *id, struct rdma_cm_event *ev,
				      u8 *data_len)
{
	bool by_consumer = ev->status == rcm_transport_or_default(id)->consumer_reject_status;

	*data_len = by_consumer ? ev->param.conn.private_data_len : 0;
	return by_consumer ? ev->param.conn.private_data : NULL;
}
EXPORT_SYMBOL(rdma_consumer_reject_data);
