// SPDX-License-Identifier: GPL-2.0
/*
 * Connecting through a CM that is not at the end of the data path. Its address
 * is resolved as part of the connect, since librdmacm may have resolved the
 * route before a program can set an option.
 */
#include <rdma/ib_cache.h>
#include <rdma/ib_cm_path.h>
#include <rdma/rdma_cm_path.h>

#include "../route/roce_policy.h"
#include "cm_path.h"

static int allocate(struct rcm_id *id)
{
	lockdep_assert_held(&id->call_lock);
	if (!id->detour)
		id->detour = kzalloc(sizeof(*id->detour), GFP_KERNEL_ACCOUNT);
	return id->detour ? 0 : rcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
}

static int prepare_setting(struct rcm_id *id)
{
	if (id->transport == &rcm_iwarp_transport)
		return rcm_fail(id, CM_REASON_NOT_ON_IWARP, -EOPNOTSUPP);
	if (id->pub.qp_type == IB_QPT_UD)
		return rcm_fail(id, CM_REASON_BAD_QP_TYPE, -EINVAL);
	return rcm_check(id, RCM_PREPARE_CONNECT) ?: allocate(id);
}

/**
 * rdma_set_cm_address - send a connection's CM messages to another host
 * @pub: an id that has not connected
 * @address: of that host: AF_INET, AF_INET6 or AF_IB; its port does not count.
 *	With AF_UNSPEC they follow the data, whatever the administrator's rules say.
 *
 * If it cannot be reached from the id's device, the connect fails or ends in
 * RDMA_CM_EVENT_UNREACHABLE. This takes the place of rdma_set_cm_path().
 *
 * Context: may sleep.
 * Return: 0, or a negative errno and nothing has changed.
 */
int rdma_set_cm_address(struct rdma_cm_id *pub, const struct sockaddr *address)
{
	struct rcm_id *id = to_rcm_id(pub);
	union rcm_address copy;
	int ret;

	if (!rcm_address_import(&copy, address) && address->sa_family != AF_UNSPEC)
		return rcm_fail(id, CM_REASON_BAD_FAMILY, -EAFNOSUPPORT);
	if (copy.any.sa_family && rcm_address_is_wildcard(&copy))
		return rcm_fail(id, CM_REASON_BAD_VALUE, -EINVAL);
	mutex_lock(&id->call_lock);
	ret = prepare_setting(id);
	if (!ret) {
		id->detour->address = copy;
		id->detour->has_record = false;
		id->detour->overrules = true;
	}
	mutex_unlock(&id->call_lock);
	return ret;
}
EXPORT_SYMBOL_GPL(rdma_set_cm_address);

/**
 * rdma_set_cm_path - send a connection's CM messages along another path
 * @pub: an id that has not connected
 * @path: from a port of the id's device. On RoCE only its destination GID,
 *	service level and traffic class count; the IP stack supplies the rest.
 *
 * This takes the place of rdma_set_cm_address().
 *
 * Context: may sleep.
 * Return: 0, or a negative errno and nothing has changed.
 */
int rdma_set_cm_path(struct rdma_cm_id *pub, const struct sa_path_rec *path)
{
	struct rcm_id *id = to_rcm_id(pub);
	int ret;

	mutex_lock(&id->call_lock);
	ret = prepare_setting(id);
	if (!ret) {
		id->detour->record = *path;
		id->detour->has_record = true;
		id->detour->overrules = true;
		rcm_address_make_zero(&id->detour->address, AF_UNSPEC);
	}
	mutex_unlock(&id->call_lock);
	return ret;
}
EXPORT_SYMBOL_GPL(rdma_set_cm_path);

/**
 * rdma_set_max_redirects - let a connect follow REJ 24 and 25
 * @pub: an id that has not connected
 * @count: how many times, up to RDMA_CM_MAX_REDIRECTS; at first 0
 *
 * Context: may sleep.
 * Return: 0, or a negative errno and nothing has changed.
 */
int rdma_set_max_redirects(struct rdma_cm_id *pub, unsigned int count)
{
	struct rcm_id *id = to_rcm_id(pub);
	int ret;

	if (count > RDMA_CM_MAX_REDIRECTS)
		return rcm_fail(id, CM_REASON_BAD_VALUE, -EINVAL);
	mutex_lock(&id->call_lock);
	ret = prepare_setting(id);
	if (!ret)
		id->detour->max_redirects = count;
	mutex_unlock(&id->call_lock);
	return ret;
}
EXPORT_SYMBOL_GPL(rdma_set_max_redirects);

/* The id's own setting, or else the administrator's rule. False if there is neither. */
static bool find_cm_address(struct rcm_id *id, union rcm_address *address)
{
	const struct rcm_rule *rule;

	if (id->detour && id->detour->overrules) {
		*address = id->detour->address;
		return address->any.sa_family;
	}
	rcu_read_lock();
	rule = rcm_policy_match(rcm_policy_rcu(rcm_net(id)), RCM_RULE_PROXY, rcm_dst(&id->pub));
	if (rule)
		rcm_address_from_ip(address, rule->via.family, &rule->via.address, 0);
	rcu_read_unlock();
	return rule;
}

/* Are this id's CM messages meant for another host than its destination? */
bool rcm_wants_detour(struct rcm_id *id)
{
	union rcm_address address;

	return (id->detour && id->detour->has_record) || find_cm_address(id, &address);
}

/* @gid may be NULL, and so may @path: then messages follow the data again. */
void rcm_detour_set_cm_path(struct rcm_detour *detour, const struct sa_path_rec *path,
			    const struct ib_gid_attr *gid)
{
	if (gid)
		rdma_hold_gid_attr(gid);
	if (detour->cm_gid)
		rdma_put_gid_attr(detour->cm_gid);
	detour->cm_gid = gid;
	detour->apart = path;
	if (path)
		detour->cm_path = *path;
}

int rcm_detour_send(struct rcm_id *id, struct ib_cm_id *lower)
{
	struct rcm_detour *detour = id->detour;

	rcm_ib_aim_request(id, &detour->req, detour->data);
	return ib_send_cm_req_via(lower, &detour->req, detour->apart ? &detour->cm_path : NULL,
				  detour->cm_gid);
}

/* Send @req, now or when the CM's address has been resolved. */
int rcm_detour_connect(struct rcm_id *id, struct ib_cm_id *lower, struct ib_cm_req_param *req)
{
	struct rcm_detour *detour;
	union rcm_address address;
	int ret;

	if (!id->detour && !rcm_wants_detour(id))
		return rcm_path_query_watch(id, req, ib_send_cm_req(lower, req));
	mutex_lock(&id->call_lock);
	ret = allocate(id);
	mutex_unlock(&id->call_lock);
	if (ret)
		return ret;
	detour = id->detour;
	detour->req = *req;
	memcpy(detour->data, req->private_data, sizeof(detour->data));
	rcm_detour_set_cm_path(detour, NULL, NULL);

	if (detour->has_record && rdma_protocol_roce(id->pub.device, id->pub.port_num)) {
		rcm_address_from_gid(&address, &detour->record.dgid);
		return rcm_scout_start(id, &address, RCM_FIND_CM);
	}
	if (detour->has_record)
		rcm_detour_set_cm_path(detour, &detour->record, NULL);
	else if (find_cm_address(id, &address))
		return rcm_scout_start(id, &address, RCM_FIND_CM);
	ret = rcm_detour_send(id, lower);
	return detour->apart ? ret : rcm_path_query_watch(id, req, ret);
}

/* For an id that is being destroyed, while it still has its device. */
void rcm_detour_end(struct rcm_id *id)
{
	if (!id->detour)
		return;
	rcm_scout_dismiss(id->detour);
	rcm_detour_set_cm_path(id->detour, NULL, NULL);
	kfree(id->detour);
	id->detour = NULL;
}
