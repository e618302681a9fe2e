// SPDX-License-Identifier: GPL-2.0
/* Helpers that make sense of an event for a consumer. */
#include <rdma/iw_cm.h>

#include "../transport/transport.h"

/* Consumers log these; each is the event's name in words. */
const char *__attribute_const__ rdma_event_msg(enum rdma_cm_event_type event)
{
	switch (event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		return "address resolved";
	case RDMA_CM_EVENT_ADDR_ERROR:
		return "address error";
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		return "route resolved";
	case RDMA_CM_EVENT_ROUTE_ERROR:
		return "route error";
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return "connect request";
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		return "connect response";
	case RDMA_CM_EVENT_CONNECT_ERROR:
		return "connect error";
	case RDMA_CM_EVENT_UNREACHABLE:
		return "unreachable";
	case RDMA_CM_EVENT_REJECTED:
		return "rejected";
	case RDMA_CM_EVENT_ESTABLISHED:
		return "established";
	case RDMA_CM_EVENT_DISCONNECTED:
		return "disconnected";
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		return "device removal";
	case RDMA_CM_EVENT_MULTICAST_JOIN:
		return "multicast join";
	case RDMA_CM_EVENT_MULTICAST_ERROR:
		return "multicast error";
	case RDMA_CM_EVENT_ADDR_CHANGE:
		return "address change";
	case RDMA_CM_EVENT_TIMEWAIT_EXIT:
		return "timewait exit";
	default:
		return "unknown event";
	}
}
EXPORT_SYMBOL(rdma_event_msg);

static bool is_iwarp(struct rdma_cm_id *id)
{
	return to_rcm_id(id)->transport == &rcm_iwarp_transport;
}

const char *__attribute_const__ rdma_reject_msg(struct rdma_cm_id *id, int reason)
{
	return is_iwarp(id) ? iwcm_reject_msg(reason) : ibcm_reject_msg(reason);
}
EXPORT_SYMBOL(rdma_reject_msg);

const void *rdma_consumer_reject_data(struct rdma_cm_id *id, struct rdma_cm_event *ev,
				      u8 *data_len)
{
	bool by_consumer = ev->status == (is_iwarp(id) ? -ECONNREFUSED :
							 IB_CM_REJ_CONSUMER_DEFINED);

	*data_len = by_consumer ? ev->param.conn.private_data_len : 0;
	return by_consumer ? ev->param.conn.private_data : NULL;
}
EXPORT_SYMBOL(rdma_consumer_reject_data);
