// SPDX-License-Identifier: GPL-2.0
/* The options of an id. Only rdma_restrict_node_type() sleeps. */
#include <compat/exports.h>
#include <rdma/rdma_cm_roce.h>

#include "core.h"

#define MAX_RNR_TIMER 31

static void rcm_set_option(struct rcm_id *id, u8 *option, bool *is_set, u8 value)
{
	unsigned long flags;

	spin_lock_irqsave(&id->lock, flags);
	*option = value;
	*is_set = true;
	spin_unlock_irqrestore(&id->lock, flags);
}

struct rcm_options rcm_options(struct rcm_id *id)
{
	struct rcm_options options;
	unsigned long flags;

	spin_lock_irqsave(&id->lock, flags);
	options = id->options;
	spin_unlock_irqrestore(&id->lock, flags);
	return options;
}

void rdma_set_service_type(struct rdma_cm_id *pub, int tos)
{
	struct rcm_id *id = to_rcm_id(pub);

	rcm_set_option(id, &id->options.tos, &id->options.tos_set, tos);
}
EXPORT_SYMBOL(rdma_set_service_type);

int rdma_set_ack_timeout(struct rdma_cm_id *pub, u8 timeout)
{
	struct rcm_id *id = to_rcm_id(pub);

	if (pub->qp_type != IB_QPT_RC && pub->qp_type != IB_QPT_XRC_INI)
		return rcm_fail(id, CM_REASON_BAD_QP_TYPE, -EINVAL);
	rcm_set_option(id, &id->options.ack_timeout, &id->options.ack_timeout_set, timeout);
	return 0;
}
EXPORT_SYMBOL(rdma_set_ack_timeout);

int rdma_set_min_rnr_timer(struct rdma_cm_id *pub, u8 min_rnr_timer)
{
	struct rcm_id *id = to_rcm_id(pub);

	if (min_rnr_timer > MAX_RNR_TIMER)
		return rcm_fail(id, CM_REASON_BAD_VALUE, -EINVAL);
	if (pub->qp_type != IB_QPT_RC && pub->qp_type != IB_QPT_XRC_TGT)
		return rcm_fail(id, CM_REASON_BAD_QP_TYPE, -EINVAL);
	rcm_set_option(id, &id->options.min_rnr_timer, &id->options.min_rnr_timer_set,
		       min_rnr_timer);
	return 0;
}
EXPORT_SYMBOL(rdma_set_min_rnr_timer);

int rdma_set_reuseaddr(struct rdma_cm_id *pub, int reuse)
{
	struct rcm_id *id = to_rcm_id(pub);
	unsigned long flags;
	int ret;

	spin_lock_irqsave(&id->lock, flags);
	ret = rcm_check(id, reuse ? RCM_REUSE_ON : RCM_REUSE_OFF);
	if (!ret)
		WRITE_ONCE(id->options.reuseaddr, reuse);
	spin_unlock_irqrestore(&id->lock, flags);
	return ret;
}
EXPORT_SYMBOL(rdma_set_reuseaddr);

int rdma_set_afonly(struct rdma_cm_id *pub, int afonly)
{
	struct rcm_id *id = to_rcm_id(pub);
	unsigned long flags;
	int ret;

	spin_lock_irqsave(&id->lock, flags);
	ret = rcm_check(id, RCM_SET_AFONLY);
	if (!ret) {
		WRITE_ONCE(id->options.afonly, afonly);
		id->options.afonly_set = true;
	}
	spin_unlock_irqrestore(&id->lock, flags);
	return ret;
}
EXPORT_SYMBOL(rdma_set_afonly);

/**
 * rdma_set_roce_policy - choose an id's RoCE version, over any rule and the port's policy
 * @pub: an id that has not resolved an address
 * @policy: RDMA_ROCE_POLICY_NONE takes an earlier choice back
 *
 * It means nothing to a listener, which answers in the version that it is asked
 * in, nor on InfiniBand and iWARP.
 *
 * Context: any.
 * Return: 0 or -EINVAL.
 */
int rdma_set_roce_policy(struct rdma_cm_id *pub, enum rdma_roce_policy policy)
{
	struct rcm_id *id = to_rcm_id(pub);
	unsigned long flags;
	int ret;

	if (policy > RDMA_ROCE_POLICY_V2)
		return rcm_fail(id, CM_REASON_BAD_VALUE, -EINVAL);
	spin_lock_irqsave(&id->lock, flags);
	ret = rcm_check(id, RCM_CONFIGURE);
	if (!ret)
		id->options.roce_policy = policy;
	spin_unlock_irqrestore(&id->lock, flags);
	return ret;
}
EXPORT_SYMBOL_GPL(rdma_set_roce_policy);

int rdma_restrict_node_type(struct rdma_cm_id *pub, u8 node_type)
{
	struct rcm_id *id = to_rcm_id(pub);
	int ret;

	if (node_type == RDMA_NODE_UNSPECIFIED)
		node_type = 0;
	else if (node_type != RDMA_NODE_IB_CA && node_type != RDMA_NODE_RNIC)
		return rcm_fail(id, CM_REASON_BAD_VALUE, -EINVAL);

	/* The option must not change between a bind's choice of a device and its commit. */
	mutex_lock(&id->call_lock);
	spin_lock_irq(&id->lock);
	ret = rcm_check(id, RCM_BIND);
	if (!ret)
		id->options.node_type = node_type;
	spin_unlock_irq(&id->lock);
	mutex_unlock(&id->call_lock);
	return ret;
}
EXPORT_SYMBOL(rdma_restrict_node_type);
