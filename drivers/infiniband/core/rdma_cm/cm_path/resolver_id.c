// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a path for an id that is already connecting. A second id, the resolver id, resolves
 * the address and the route as any consumer's id would, and the first id takes the result.
 */
#include <rdma/ib_cache.h>
#include <rdma/rdma_cm_options.h>

#include "../port.h"
#include "../route/resolver.h"
#include "cm_path.h"

/* Longer than the IP stack's three probes for a neighbour. */
#define STEP_TIMEOUT_MS 4000

/*
 * The id cannot go away under this handler: it destroys its resolver id first, which waits for
 * us.
 */
static int rcm_resolver_id_event(struct rdma_cm_id *resolver_id, struct rdma_cm_event *event)
{
	struct rcm_id *id = resolver_id->context;
	int status = event->status;

	if (id->cm_path->resolver_status != -EINPROGRESS ||
	    event->event == RDMA_CM_EVENT_ADDR_CHANGE)
		return 0;
	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED) {
		if (resolver_id->device == id->pub.device)
			status = rdma_resolve_route(resolver_id, STEP_TIMEOUT_MS);
		else
			status = rcm_fail(id, CM_REASON_CM_PATH_OTHER_DEVICE, -EXDEV);
		if (!status)
			return 0;
	} else if (event->event != RDMA_CM_EVENT_ROUTE_RESOLVED) {
		status = status ?: -ENODEV;
	}
	id->cm_path->resolver_status = status;
	rcm_queue_work(id, RCM_WORK_RESOLVER_ID_DONE);
	return 0;
}

/*
 * Must @dst be resolved from the id's own address, and so on the id's interface? Not if the
 * routing table leads to it through another port of the same device.
 */
static bool rcm_resolver_id_needs_own_address(struct rcm_id *id, const union rcm_address *dst)
{
	struct rcm_resolver resolver;
	bool other_device;

	rcm_resolver_init(&resolver, rcm_net(id), rcm_src(&id->pub), dst);
	if (rcm_address_is_link_local(dst) ||
	    (!rcm_resolver_route(&resolver, false) &&
	     resolver.dev_addr.bound_dev_if == rcm_dev_addr(id)->bound_dev_if))
		return true;

	/* With no route at all, forcing an interface would only delay the failure. */
	rcm_resolver_init(&resolver, rcm_net(id), NULL, dst);
	if (rcm_resolver_route(&resolver, false))
		return false;
	rcm_resolver_find_port(&resolver);
	other_device = resolver.source.dev != id->dev;
	rcm_source_put(&resolver.source);
	return other_device;
}

/* Data must leave from the id's own address. CM messages may use any port of its device. */
static void rcm_resolver_id_choose_addresses(struct rcm_id *id, u8 target, union rcm_address *src,
					     union rcm_address *dst)
{
	const union rcm_address *own = rcm_src(&id->pub);

	rcm_address_make_zero(src, dst->any.sa_family);
	if (dst->any.sa_family == AF_IB) {
		rdma_read_gids(&id->pub, (union ib_gid *)&src->ib.sib_addr, NULL);
		src->ib.sib_pkey = dst->ib.sib_pkey ?: id->pub.route.path_rec->pkey;
		dst->ib.sib_pkey = src->ib.sib_pkey;
		dst->ib.sib_sid = id->cm_path->req.service_id;
		dst->ib.sib_sid_mask = cpu_to_be64(U64_MAX);
		return;
	}
	rcm_address_set_port(dst, rcm_address_port(rcm_dst(&id->pub)));
	if (rcm_address_is_link_local(dst) && !dst->v6.sin6_scope_id)
		dst->v6.sin6_scope_id = rcm_dev_addr(id)->bound_dev_if;
	if (own->any.sa_family == dst->any.sa_family &&
	    ((target & RCM_RESOLVE_DATA_PATH) || rcm_resolver_id_needs_own_address(id, dst))) {
		*src = *own;
		rcm_address_set_port(src, 0);
	}
}

/* Unless this fails, rcm_resolver_id_complete() follows from the id's work item. */
int rcm_resolver_id_start(struct rcm_id *id, const union rcm_address *address, u8 target)
{
	struct rcm_options options = rcm_options(id);
	struct rcm_cm_path *cm_path = id->cm_path;
	union rcm_address src, dst = *address;
	struct rdma_cm_id *resolver_id;
	int ret;

	lockdep_assert_held(&id->handler_lock);
	if ((target & RCM_RESOLVE_DATA_PATH) && dst.any.sa_family != AF_IB &&
	    dst.any.sa_family != rcm_src(&id->pub)->any.sa_family)
		return rcm_fail(id, CM_REASON_FAMILY_MISMATCH, -EINVAL);
	resolver_id =
		rdma_create_id(rcm_net(id), rcm_resolver_id_event, id, id->pub.ps, id->pub.qp_type);
	if (IS_ERR(resolver_id))
		return PTR_ERR(resolver_id);
	options.reuseaddr = false;
	/* A REQ has no field for the data's RoCE version; the peer assumes the REQ's own. */
	if (target == RCM_RESOLVE_CM_PATH && sa_path_is_roce(&id->path))
		options.roce_policy = id->path.rec_type == SA_PATH_REC_TYPE_ROCE_V1 ?
				      RDMA_ROCE_POLICY_V1 : RDMA_ROCE_POLICY_V2;
	cm_path->resolver_id = to_rcm_id(resolver_id);
	cm_path->resolver_id->is_resolver_id = true;
	cm_path->resolver_id->options = options;
	cm_path->target = target;
	cm_path->resolver_status = -EINPROGRESS;

	rcm_resolver_id_choose_addresses(id, target, &src, &dst);
	ret = rdma_resolve_addr(resolver_id, &src.any, &dst.any, STEP_TIMEOUT_MS);
	if (!ret)
		return 0;
	rcm_resolver_id_destroy(cm_path);
	return rcm_fail(id, CM_REASON_CM_PATH_UNREACHABLE, ret);
}

void rcm_resolver_id_destroy(struct rcm_cm_path *cm_path)
{
	if (cm_path->resolver_id)
		rdma_destroy_id(&cm_path->resolver_id->pub);
	cm_path->resolver_id = NULL;
}

/* On InfiniBand a GID implies no IP address, so there the id keeps its destination address. */
static void rcm_adopt_data_path(struct rcm_id *id, struct rcm_id *resolver_id)
{
	struct rdma_dev_addr *dev_addr = rcm_dev_addr(id), *found = rcm_dev_addr(resolver_id);
	bool same_family = rcm_dst(&resolver_id->pub)->any.sa_family ==
			   rcm_dst(&id->pub)->any.sa_family;

	mutex_lock(&id->call_lock);
	rcm_neigh_unwatch(id);
	if (same_family)
		rcm_port_set_addresses(id, NULL, rcm_dst(&resolver_id->pub));
	memcpy(dev_addr->dst_dev_addr, found->dst_dev_addr, sizeof(dev_addr->dst_dev_addr));
	dev_addr->network = found->network;
	dev_addr->hoplimit = found->hoplimit;
	swap(dev_addr->sgid_attr, found->sgid_attr);
	rcm_set_path(id, &resolver_id->path);
	swap(id->pub.route.path_rec_inbound, resolver_id->pub.route.path_rec_inbound);
	swap(id->pub.route.path_rec_outbound, resolver_id->pub.route.path_rec_outbound);
	if (sa_path_is_roce(&id->path))
		rcm_neigh_watch(id);
	mutex_unlock(&id->call_lock);
}

static void rcm_resolver_id_apply_result(struct rcm_id *id, struct rcm_cm_path *cm_path)
{
	struct rcm_id *resolver_id = cm_path->resolver_id;

	if (cm_path->target == RCM_RESOLVE_CM_PATH) {
		rcm_cm_path_set_route(cm_path, &resolver_id->path,
				      rcm_dev_addr(resolver_id)->sgid_attr);
		if (cm_path->has_given_path && !cm_path->redirects) {
			cm_path->path.sl = cm_path->given_path.sl;
			cm_path->path.traffic_class = cm_path->given_path.traffic_class;
		}
		return;
	}
	/* After a port redirect the REQ still goes to the CM that sent it. */
	if (cm_path->target == RCM_RESOLVE_DATA_PATH && !cm_path->separate)
		rcm_cm_path_set_route(cm_path, &id->path, rcm_dev_addr(id)->sgid_attr);
	rcm_adopt_data_path(id, resolver_id);
}

/* Called inside an event, when the resolver id has finished. */
int rcm_resolver_id_complete(struct rcm_id *id)
{
	struct rcm_cm_path *cm_path = id->cm_path;
	struct rdma_cm_event event = { .status = cm_path->resolver_status };
	bool connecting = rcm_allows(id, RCM_GOT_RESPONSE);

	if (connecting && !event.status)
		rcm_resolver_id_apply_result(id, cm_path);
	rcm_resolver_id_destroy(cm_path);
	if (!connecting)
		return 0;
	event.status = event.status ?: rcm_cm_path_send_req(id, rcm_conn(id));
	if (!event.status)
		return 0;
	rcm_fail(id, CM_REASON_CM_PATH_UNREACHABLE, event.status);
	return rcm_deliver_event(id, RCM_GOT_NO_ANSWER, &event);
}
