// SPDX-License-Identifier: GPL-2.0
/* Joining and leaving multicast groups, and their events. */
#include <cm_common/errno.h>
#include <cm_common/rdma_cm_exports.h>
#include <rdma/gid_table.h>
#include <rdma/ib_cache.h>

#include "../transport/transport.h"
#include "multicast.h"

/* Queue an event for the group. It replaces one that has not been delivered yet. */
void rcm_multicast_queue_event(struct rcm_multicast *group, int status,
			       const struct ib_sa_mcmember_rec *record)
{
	struct rcm_id *id = group->id;

	spin_lock_irq(&id->lock);
	group->status = status;
	group->record = *record;
	if (list_empty(&group->event_node))
		cm_evq_add(&id->evq, &group->event_node, rcm_wq, &id->ref);
	spin_unlock_irq(&id->lock);
}

static int rcm_multicast_join(struct rcm_id *id, struct rcm_multicast *group, u8 join_state)
{
	struct rdma_cm_id *pub = &id->pub;
	int ret = rcm_check(id, RCM_JOIN);

	if (ret)
		return ret;
	if (!id->dev)
		return rcm_multicast_fail(id, CM_REASON_NO_DEVICE_YET, -EINVAL);
	/* With a QP from rdma_create_qp() we would have to attach and detach it too. */
	if (pub->qp_type != IB_QPT_UD || pub->qp)
		return rcm_multicast_fail(id, CM_REASON_BAD_QP_TYPE, -EINVAL);
	if (!id->transport->has_multicast)
		return rcm_multicast_fail(id, CM_REASON_BAD_GROUP, -CM_ABI_NOT_IMPLEMENTED);
	ret = rdma_protocol_roce(pub->device, pub->port_num) ?
	      rcm_multicast_join_roce(group, join_state) : rcm_multicast_join_ib(group, join_state);
	if (!ret)
		hlist_add_head(&group->in_id, &id->groups);
	return ret;
}

int rdma_join_multicast(struct rdma_cm_id *pub, struct sockaddr *addr, u8 join_state,
			void *context)
{
	struct rcm_multicast *group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	struct rcm_id *id = to_rcm_id(pub);
	int ret;

	if (!group)
		return rcm_multicast_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	INIT_LIST_HEAD(&group->event_node);
	rcm_address_import(&group->address, addr);
	group->id = id;
	group->context = context;

	mutex_lock(&id->call_lock);
	ret = rcm_multicast_join(id, group, join_state);
	mutex_unlock(&id->call_lock);
	if (ret)
		kfree(group);
	return ret;
}
EXPORT_SYMBOL(rdma_join_multicast);

/* On success, @ah holds a reference to its source GID entry. */
static int rcm_multicast_init_ah(struct rcm_multicast *group, struct ib_sa_mcmember_rec *record,
				 struct rdma_ah_attr *ah)
{
	struct rdma_cm_id *pub = &group->id->pub;
	struct rcm_source source;
	int ret;

	rcm_source_hold(&source, group->id->dev, pub->port_num, NULL);
	ret = rcm_source_find_entry(&source, rcm_src(pub), rcm_dev_addr(group->id),
				    group->gid_type);
	if (!ret) {
		ah->type = rdma_ah_find_type(pub->device, pub->port_num);
		rdma_ah_set_port_num(ah, pub->port_num);
		rdma_ah_set_dlid(ah, be16_to_cpu(record->mlid));
		rdma_ah_set_sl(ah, record->sl);
		rdma_ah_set_static_rate(ah, record->rate);
		rdma_move_grh_sgid_attr(ah, &record->mgid, be32_to_cpu(record->flow_label),
					record->hop_limit, record->traffic_class, source.gid);
		source.gid = NULL;
	}
	rcm_source_put(&source);
	return ret ? rcm_multicast_fail(group->id, CM_REASON_NO_SOURCE_GID, ret) : 0;
}

/* Called inside an event. */
int rcm_multicast_deliver_event(struct rcm_id *id, struct list_head *event_node)
{
	struct rcm_multicast *group = list_entry(event_node, struct rcm_multicast, event_node);
	struct rdma_cm_event event = { .param.ud.private_data = group->context };
	struct rdma_ud_param *ud = &event.param.ud;
	struct ib_sa_mcmember_rec record;

	spin_lock_irq(&id->lock);
	/* The group may have been queued again since it was dequeued; this event covers that. */
	list_del_init(event_node);
	event.status = group->status;
	record = group->record;
	spin_unlock_irq(&id->lock);

	if (event.status)
		rcm_multicast_fail(id, rcm_sa_reason(event.status), event.status);
	else
		event.status = rcm_multicast_init_ah(group, &record, &ud->ah_attr);
	if (!event.status) {
		ud->qp_num = IB_MULTICAST_QPN;
		ud->qkey = be32_to_cpu(record.qkey);
	}
	/* A handler cannot destroy the id by returning non-zero from a multicast event. */
	if (rcm_deliver_event(id, event.status ? RCM_JOIN_FAILED : RCM_JOINED, &event))
		pr_warn_once("rdma_cm: %ps refused a multicast event; ignored\n",
			     id->pub.event_handler);
	rdma_destroy_ah_attr(&ud->ah_attr);
	return 0;
}

static void rcm_multicast_leave(struct rcm_id *id, struct rcm_multicast *group)
{
	/* This waits for a running callback, but not for the SA. */
	if (group->membership)
		ib_sa_free_multicast(group->membership);
	rcm_multicast_leave_roce(group);
	spin_lock_irq(&id->lock);
	list_del(&group->event_node);
	spin_unlock_irq(&id->lock);
	hlist_del(&group->in_id);
	kfree(group);
}

/* Leave the latest join to @address or, if that is NULL, the one with @context. */
static void rcm_multicast_find_and_leave(struct rcm_id *id, const union rcm_address *address,
					 void *context)
{
	struct rcm_multicast *group;

	mutex_lock(&id->handler_lock);
	mutex_lock(&id->call_lock);
	hlist_for_each_entry(group, &id->groups, in_id) {
		if (address ? !memcmp(&group->address, address, sizeof(*address)) :
			      group->context == context) {
			rcm_multicast_leave(id, group);
			break;
		}
	}
	mutex_unlock(&id->call_lock);
	rdma_unlock_handler(&id->pub);
}

void rdma_leave_multicast(struct rdma_cm_id *pub, struct sockaddr *addr)
{
	union rcm_address address;

	rcm_address_import(&address, addr);
	rcm_multicast_find_and_leave(to_rcm_id(pub), &address, NULL);
}
EXPORT_SYMBOL(rdma_leave_multicast);

/**
 * rdma_leave_multicast_context - undo one join, of perhaps several to one address
 * @id: the id that joined
 * @context: as given to rdma_join_multicast()
 */
void rdma_leave_multicast_context(struct rdma_cm_id *id, void *context)
{
	rcm_multicast_find_and_leave(to_rcm_id(id), NULL, context);
}
EXPORT_SYMBOL_GPL(rdma_leave_multicast_context);

/* For an id that is being destroyed. */
void rcm_multicast_leave_all(struct rcm_id *id)
{
	struct hlist_node *next;
	struct rcm_multicast *group;

	hlist_for_each_entry_safe(group, next, &id->groups, in_id)
		rcm_multicast_leave(id, group);
}
