// SPDX-License-Identifier: GPL-2.0
/*
 * Connecting through a CM that is not at the far end of the data path. The CM's address is
 * resolved as part of the connect, because librdmacm may have resolved the route before the
 * application can set an option.
 */
#include <rdma/ib_cache.h>
#include <rdma/ib_cm_path.h>
#include <rdma/rdma_cm_path.h>

#include "cm_path.h"

static int rcm_cm_path_alloc(struct rcm_id *id)
{
	lockdep_assert_held(&id->call_lock);
	if (!id->cm_path)
		id->cm_path = kzalloc(sizeof(*id->cm_path), GFP_KERNEL_ACCOUNT);
	return id->cm_path ? 0 : rcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
}

static int rcm_cm_path_prepare_option(struct rcm_id *id)
{
	if (id->transport && !id->transport->has_cm_path)
		return rcm_fail(id, CM_REASON_NOT_ON_IWARP, -EOPNOTSUPP);
	if (id->pub.qp_type == IB_QPT_UD)
		return rcm_fail(id, CM_REASON_BAD_QP_TYPE, -EINVAL);
	return rcm_check(id, RCM_PREPARE_CONNECT) ?: rcm_cm_path_alloc(id);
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
	ret = rcm_cm_path_prepare_option(id);
	if (!ret) {
		id->cm_path->address = copy;
		id->cm_path->has_given_path = false;
		id->cm_path->overrides_rules = true;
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
	ret = rcm_cm_path_prepare_option(id);
	if (!ret) {
		id->cm_path->given_path = *path;
		id->cm_path->has_given_path = true;
		id->cm_path->overrides_rules = true;
		rcm_address_make_zero(&id->cm_path->address, AF_UNSPEC);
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
	ret = rcm_cm_path_prepare_option(id);
	if (!ret)
		id->cm_path->max_redirects = count;
	mutex_unlock(&id->call_lock);
	return ret;
}
EXPORT_SYMBOL_GPL(rdma_set_max_redirects);

/* The id's own setting, or else the administrator's rule. Returns false if there is neither. */
static bool rcm_find_cm_address(struct rcm_id *id, union rcm_address *address)
{
	struct rcm_prefix via;

	if (id->cm_path && id->cm_path->overrides_rules) {
		*address = id->cm_path->address;
		return address->any.sa_family;
	}
	if (!rcm_policy_find_proxy(rcm_net(id), rcm_dst(&id->pub), &via))
		return false;
	rcm_address_from_ip(address, via.family, &via.address, 0);
	return true;
}

/* Are this id's CM messages meant for another host than its destination? */
bool rcm_cm_path_wanted(struct rcm_id *id)
{
	union rcm_address address;

	return (id->cm_path && id->cm_path->has_given_path) || rcm_find_cm_address(id, &address);
}

/* Set the path that CM messages take. @gid may be NULL. With a NULL @path they follow the data. */
void rcm_cm_path_set_route(struct rcm_cm_path *cm_path, const struct sa_path_rec *path,
			   const struct ib_gid_attr *gid)
{
	if (gid)
		rdma_hold_gid_attr(gid);
	if (cm_path->sgid_attr)
		rdma_put_gid_attr(cm_path->sgid_attr);
	cm_path->sgid_attr = gid;
	cm_path->separate = path;
	if (path)
		cm_path->path = *path;
}

int rcm_cm_path_send_req(struct rcm_id *id, struct ib_cm_id *lower)
{
	struct rcm_cm_path *cm_path = id->cm_path;

	rcm_ib_set_req_route(id, &cm_path->req, cm_path->data);
	return ib_send_cm_req_via(lower, &cm_path->req, cm_path->separate ? &cm_path->path : NULL,
				  cm_path->sgid_attr);
}

/* Send @req, now or when the CM's address has been resolved. */
int rcm_cm_path_connect(struct rcm_id *id, struct ib_cm_id *lower, struct ib_cm_req_param *req)
{
	struct rcm_cm_path *cm_path;
	union rcm_address address;
	int ret;

	mutex_lock(&id->call_lock);
	ret = rcm_cm_path_alloc(id);
	mutex_unlock(&id->call_lock);
	if (ret)
		return ret;
	cm_path = id->cm_path;
	cm_path->req = *req;
	memcpy(cm_path->data, req->private_data, sizeof(cm_path->data));
	rcm_cm_path_set_route(cm_path, NULL, NULL);

	if (cm_path->has_given_path && rdma_protocol_roce(id->pub.device, id->pub.port_num)) {
		rcm_address_from_gid(&address, &cm_path->given_path.dgid);
		return rcm_resolver_id_start(id, &address, RCM_RESOLVE_CM_PATH);
	}
	if (cm_path->has_given_path)
		rcm_cm_path_set_route(cm_path, &cm_path->given_path, NULL);
	else if (rcm_find_cm_address(id, &address))
		return rcm_resolver_id_start(id, &address, RCM_RESOLVE_CM_PATH);
	return cm_path->separate ? rcm_cm_path_send_req(id, lower) :
				   rcm_ib_send_req(id, lower, req);
}

/* For an id that is being destroyed, while it still has its device. */
void rcm_cm_path_free(struct rcm_id *id)
{
	rcm_resolver_id_destroy(id->cm_path);
	rcm_cm_path_set_route(id->cm_path, NULL, NULL);
	kfree(id->cm_path);
	id->cm_path = NULL;
}
