// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_cm.h>

static const char * const texts[] = {
	[IB_CM_REJ_NO_QP] = "peer has no QP to spare",
	[IB_CM_REJ_NO_EEC] = "peer has no EE context to spare",
	[IB_CM_REJ_NO_RESOURCES] = "peer is out of resources",
	[IB_CM_REJ_TIMEOUT] = "peer gave up waiting",
	[IB_CM_REJ_UNSUPPORTED] = "request not supported",
	[IB_CM_REJ_INVALID_COMM_ID] = "unknown communication ID",
	[IB_CM_REJ_INVALID_COMM_INSTANCE] = "communication ID and QP do not match",
	[IB_CM_REJ_INVALID_SERVICE_ID] = "nothing listens on that service ID",
	[IB_CM_REJ_INVALID_TRANSPORT_TYPE] = "transport type not served",
	[IB_CM_REJ_STALE_CONN] = "QP is still in an earlier connection",
	[IB_CM_REJ_RDC_NOT_EXIST] = "no such reliable datagram channel",
	[IB_CM_REJ_INVALID_GID] = "GID of the primary path refused",
	[IB_CM_REJ_INVALID_LID] = "LID of the primary path refused",
	[IB_CM_REJ_INVALID_SL] = "service level of the primary path refused",
	[IB_CM_REJ_INVALID_TRAFFIC_CLASS] = "traffic class of the primary path refused",
	[IB_CM_REJ_INVALID_HOP_LIMIT] = "hop limit of the primary path refused",
	[IB_CM_REJ_INVALID_PACKET_RATE] = "packet rate of the primary path refused",
	[IB_CM_REJ_INVALID_FLOW_LABEL] = "flow label of the primary path refused",
	[IB_CM_REJ_INVALID_ALT_GID] = "GID of the alternate path refused",
	[IB_CM_REJ_INVALID_ALT_LID] = "LID of the alternate path refused",
	[IB_CM_REJ_INVALID_ALT_SL] = "service level of the alternate path refused",
	[IB_CM_REJ_INVALID_ALT_TRAFFIC_CLASS] = "traffic class of the alternate path refused",
	[IB_CM_REJ_INVALID_ALT_HOP_LIMIT] = "hop limit of the alternate path refused",
	[IB_CM_REJ_INVALID_ALT_PACKET_RATE] = "packet rate of the alternate path refused",
	[IB_CM_REJ_INVALID_ALT_FLOW_LABEL] = "flow label of the alternate path refused",
	[IB_CM_REJ_PORT_CM_REDIRECT] = "redirected to another port and CM",
	[IB_CM_REJ_PORT_REDIRECT] = "redirected to another port",
	[IB_CM_REJ_INVALID_MTU] = "path MTU refused",
	[IB_CM_REJ_INSUFFICIENT_RESP_RESOURCES] = "too few responder resources",
	[IB_CM_REJ_CONSUMER_DEFINED] = "refused by the peer's application",
	[IB_CM_REJ_INVALID_RNR_RETRY] = "RNR retry count refused",
	[IB_CM_REJ_DUPLICATE_LOCAL_COMM_ID] = "communication ID already in use",
	[IB_CM_REJ_INVALID_CLASS_VERSION] = "CM class version not supported",
	[IB_CM_REJ_VENDOR_OPTION_NOT_SUPPORTED] = "vendor option not supported",
};

const char *__attribute_const__ ibcm_reject_msg(int reason)
{
	if (reason < 0 || reason >= ARRAY_SIZE(texts) || !texts[reason])
		return "unknown reject code";
	return texts[reason];
}
EXPORT_SYMBOL(ibcm_reject_msg);
