// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a path for an id that is connecting. A second id, the scout, resolves
 * address and route as any consumer's would, and the first takes the result.
 */
#include <cm_common/ib_cm_exports.h>
#include <rdma/ib_cache.h>
#include <rdma/rdma_cm_options.h>

#include "../device.h"
#include "../port.h"
#include "cm_path.h"

/* Longer than the IP stack's three probes for a neighbour. */
#define STEP_TIMEOUT_MS 4000

/* The scout is destroyed before the id is, and that waits for this. */
static int scout_event(struct rdma_cm_id *scout, struct rdma_cm_event *event)
{
	struct rcm_id *id = scout->context;
	int status = event->status;

	if (id->detour->scout_status != -EINPROGRESS || event->event == RDMA_CM_EVENT_ADDR_CHANGE)
		return 0;
	if (event->event == RDMA_CM_EVENT_ADDR_RESOLVED) {
		if (scout->device == id->pub.device)
			status = rdma_resolve_route(scout, STEP_TIMEOUT_MS);
		else
			status = rcm_fail(id, CM_REASON_CM_PATH_OTHER_DEVICE, -EXDEV);
		if (!status)
			return 0;
	} else if (event->event != RDMA_CM_EVENT_ROUTE_RESOLVED) {
		status = status ?: -ENODEV;
	}
	id->detour->scout_status = status;
	rcm_notify(id, RCM_NOTICE_SCOUT_BACK);
	return 0;
}

bool rcm_is_scout(const struct rcm_id *id)
{
	return id->pub.event_handler == scout_event;
}

/* Is @dst to be sought from the id's own address, and so on its interface? */
static bool needs_own_address(struct rcm_id *id, const union rcm_address *dst)
{
	struct rdma_dev_addr dev_addr = { .net = rcm_net(id) };
	union rcm_address src = *rcm_src(&id->pub);
	struct rcm_source source;
	bool other_device;

	if (rcm_address_is_link_local(dst) ||
	    (!rdma_route_ip(&src.any, &dst->any, &dev_addr) &&
	     dev_addr.bound_dev_if == rcm_dev_addr(id)->bound_dev_if))
		return true;

	/* With no route at all, forcing an interface would only put the failure off. */
	dev_addr.bound_dev_if = 0;
	rcm_address_make_zero(&src, dst->any.sa_family);
	if (rdma_route_ip(&src.any, &dst->any, &dev_addr))
		return false;
	rcm_source_by_address(&src, &dev_addr, 0, &source);
	other_device = source.dev != id->dev;
	rcm_source_put(&source);
	return other_device;
}

/* Data must leave from the id's own address. Messages may use any port of its device. */
static void choose_ends(struct rcm_id *id, u8 goal, union rcm_address *src, union rcm_address *dst)
{
	const union rcm_address *own = rcm_src(&id->pub);

	rcm_address_make_zero(src, dst->any.sa_family);
	if (dst->any.sa_family == AF_IB) {
		rdma_read_gids(&id->pub, (union ib_gid *)&src->ib.sib_addr, NULL);
		src->ib.sib_pkey = dst->ib.sib_pkey ?: id->pub.route.path_rec->pkey;
		dst->ib.sib_pkey = src->ib.sib_pkey;
		dst->ib.sib_sid = id->detour->req.service_id;
		dst->ib.sib_sid_mask = cpu_to_be64(U64_MAX);
		return;
	}
	rcm_address_set_port(dst, rcm_address_port(rcm_dst(&id->pub)));
	if (rcm_address_is_link_local(dst) && !dst->v6.sin6_scope_id)
		dst->v6.sin6_scope_id = rcm_dev_addr(id)->bound_dev_if;
	if (own->any.sa_family == dst->any.sa_family &&
	    ((goal & RCM_FIND_DATA) || needs_own_address(id, dst))) {
		*src = *own;
		rcm_address_set_port(src, 0);
	}
}

/* Unless this fails, rcm_scout_report() follows from the id's event queue. */
int rcm_scout_start(struct rcm_id *id, const union rcm_address *address, u8 goal)
{
	struct rcm_options options = rcm_options(id);
	struct rcm_detour *detour = id->detour;
	union rcm_address src, dst = *address;
	struct rdma_cm_id *scout;
	int ret;

	lockdep_assert_held(&id->handler_lock);
	if ((goal & RCM_FIND_DATA) && dst.any.sa_family != AF_IB &&
	    dst.any.sa_family != rcm_src(&id->pub)->any.sa_family)
		return rcm_fail(id, CM_REASON_FAMILY_MISMATCH, -EINVAL);
	scout = rdma_create_id(rcm_net(id), scout_event, id, id->pub.ps, id->pub.qp_type);
	if (IS_ERR(scout))
		return PTR_ERR(scout);
	options.reuseaddr = false;
	/* A REQ cannot say the data's RoCE version but by travelling in it. */
	if (goal == RCM_FIND_CM && sa_path_is_roce(&id->path))
		options.roce_policy = id->path.rec_type == SA_PATH_REC_TYPE_ROCE_V1 ?
				      RDMA_ROCE_POLICY_V1 : RDMA_ROCE_POLICY_V2;
	detour->scout = to_rcm_id(scout);
	detour->scout->options = options;
	detour->goal = goal;
	detour->scout_status = -EINPROGRESS;

	choose_ends(id, goal, &src, &dst);
	ret = rdma_resolve_addr(scout, &src.any, &dst.any, STEP_TIMEOUT_MS);
	if (!ret)
		return 0;
	rcm_scout_dismiss(detour);
	return rcm_fail(id, CM_REASON_CM_PATH_UNREACHABLE, ret);
}

void rcm_scout_dismiss(struct rcm_detour *detour)
{
	if (detour->scout)
		rdma_destroy_id(&detour->scout->pub);
	detour->scout = NULL;
}

/* On InfiniBand a GID tells nothing of an IP address, so the id keeps the one that it had. */
static void take_data_path(struct rcm_id *id, struct rcm_id *scout)
{
	struct rdma_dev_addr *dev_addr = rcm_dev_addr(id), *found = rcm_dev_addr(scout);
	bool same_family = rcm_dst(&scout->pub)->any.sa_family == rcm_dst(&id->pub)->any.sa_family;

	mutex_lock(&id->call_lock);
	rcm_unwatch_neighbour(id);
	if (same_family)
		rcm_port_set_addresses(id, NULL, rcm_dst(&scout->pub));
	memcpy(dev_addr->dst_dev_addr, found->dst_dev_addr, sizeof(dev_addr->dst_dev_addr));
	dev_addr->network = found->network;
	dev_addr->hoplimit = found->hoplimit;
	swap(dev_addr->sgid_attr, found->sgid_attr);
	rcm_set_path(id, &scout->path);
	swap(id->pub.route.path_rec_inbound, scout->pub.route.path_rec_inbound);
	swap(id->pub.route.path_rec_outbound, scout->pub.route.path_rec_outbound);
	if (sa_path_is_roce(&id->path))
		rcm_watch_neighbour(id);
	mutex_unlock(&id->call_lock);
}

static void take_result(struct rcm_id *id, struct rcm_detour *detour)
{
	struct rcm_id *scout = detour->scout;

	if (detour->goal == RCM_FIND_CM) {
		rcm_detour_set_cm_path(detour, &scout->path, rcm_dev_addr(scout)->sgid_attr);
		if (detour->has_record && !detour->redirects) {
			detour->cm_path.sl = detour->record.sl;
			detour->cm_path.traffic_class = detour->record.traffic_class;
		}
		return;
	}
	/* The CM that sent us on is still the one to ask. */
	if (detour->goal == RCM_FIND_DATA && !detour->apart)
		rcm_detour_set_cm_path(detour, &id->path, rcm_dev_addr(id)->sgid_attr);
	take_data_path(id, scout);
}

/* Inside an event. */
int rcm_scout_report(struct rcm_id *id)
{
	struct rcm_detour *detour = id->detour;
	struct rdma_cm_event event = { .status = detour->scout_status };
	bool connecting = rcm_allows(id, RCM_GOT_RESPONSE);

	if (connecting && !event.status)
		take_result(id, detour);
	rcm_scout_dismiss(detour);
	if (!connecting)
		return 0;
	event.status = event.status ?: rcm_detour_send(id, rcm_conn(id));
	if (!event.status)
		return 0;
	rcm_fail(id, CM_REASON_CM_PATH_UNREACHABLE, event.status);
	return rcm_report(id, RCM_GOT_NO_ANSWER, &event);
}
