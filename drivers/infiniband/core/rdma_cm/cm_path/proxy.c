// SPDX-License-Identifier: GPL-2.0
/* The proxy: a listener that answers requests for devices that have no connection manager. */
#include <rdma/ib_cache.h>
#include <rdma/ib_cm_path.h>
#include <rdma/rdma_cm_path.h>

#include "cm_path.h"

#define PSN_MASK 0xffffff

/* A listener's endpoints, or a child's CA GUID. Constant once the id points to it. */
struct rcm_proxy {
	__be64 ca_guid;
	size_t count;
	struct rdma_cm_endpoint endpoints[];
};

static bool rcm_endpoint_has_gid(const struct rdma_cm_endpoint *endpoint)
{
	return memchr_inv(endpoint->gid, 0, sizeof(endpoint->gid));
}

static bool rcm_endpoint_is_valid(const struct rdma_cm_endpoint *endpoint)
{
	return (rcm_endpoint_has_gid(endpoint) || endpoint->lid) && !endpoint->reserved &&
	       endpoint->lid < be16_to_cpu(IB_MULTICAST_LID_BASE);
}

/* Takes over @proxy, which is NULL if its allocation failed. */
static int rcm_proxy_install(struct rcm_id *id, struct rcm_proxy *proxy)
{
	lockdep_assert_held(&id->call_lock);
	if (!proxy)
		return rcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	if (id->proxy) {
		kfree(proxy);
		return rcm_fail(id, CM_REASON_ALREADY_SET, -EEXIST);
	}
	/* Requests are matched against it without this lock. */
	smp_store_release(&id->proxy, proxy);
	return 0;
}

static struct rcm_proxy *rcm_proxy_alloc(__be64 ca_guid, const struct rdma_cm_endpoint *endpoints,
					 size_t count)
{
	struct rcm_proxy *proxy = kmalloc(struct_size(proxy, endpoints, count), GFP_KERNEL);

	if (!proxy)
		return NULL;
	proxy->ca_guid = ca_guid;
	proxy->count = count;
	if (count)
		memcpy(proxy->endpoints, endpoints, flex_array_size(proxy, endpoints, count));
	return proxy;
}

/**
 * rdma_set_proxy_for - make a listener answer for other devices too
 * @pub: an id that is yet to listen; once for each
 * @endpoints: those devices' ports
 * @count: from 1 to RDMA_CM_MAX_ENDPOINTS
 *
 * The child for such a request is on our device, but its addresses, path and
 * queue pair attributes are the other's.
 *
 * Context: may sleep.
 * Return: 0, or a negative errno and nothing has changed.
 */
int rdma_set_proxy_for(struct rdma_cm_id *pub, const struct rdma_cm_endpoint *endpoints,
		       size_t count)
{
	struct rcm_id *id = to_rcm_id(pub);
	size_t i;
	int ret;

	if (!count || count > RDMA_CM_MAX_ENDPOINTS)
		return rcm_fail(id, CM_REASON_BAD_VALUE, -EINVAL);
	for (i = 0; i < count; i++)
		if (!rcm_endpoint_is_valid(&endpoints[i]))
			return rcm_fail(id, CM_REASON_BAD_VALUE, -EINVAL);
	if (pub->qp_type == IB_QPT_UD)
		return rcm_fail(id, CM_REASON_BAD_QP_TYPE, -EINVAL);

	mutex_lock(&id->call_lock);
	if (id->transport && !id->transport->has_cm_path)
		ret = rcm_fail(id, CM_REASON_NOT_ON_IWARP, -EOPNOTSUPP);
	else
		ret = rcm_check(id, RCM_CONFIGURE) ?:
			      rcm_proxy_install(id, rcm_proxy_alloc(0, endpoints, count));
	mutex_unlock(&id->call_lock);
	return ret;
}
EXPORT_SYMBOL_GPL(rdma_set_proxy_for);

/**
 * rdma_set_proxy_identity - say whom a child's accept speaks for
 * @pub: the child of a request for another device; once for each
 * @identity: that device's. Its queue pair's number goes in the accept.
 *
 * Context: may sleep.
 * Return: 0, or a negative errno and nothing has changed.
 */
int rdma_set_proxy_identity(struct rdma_cm_id *pub, const struct rdma_cm_identity *identity)
{
	struct rcm_id *id = to_rcm_id(pub);
	int ret;

	if (!identity->ca_guid || identity->starting_psn > PSN_MASK || identity->reserved)
		return rcm_fail(id, CM_REASON_BAD_VALUE, -EINVAL);
	mutex_lock(&id->call_lock);
	ret = rcm_check(id, RCM_PREPARE_ANSWER);
	if (!ret && (!id->transport->has_cm_path || pub->qp_type == IB_QPT_UD ||
		     !ib_cm_is_for_other(rcm_conn(id))))
		ret = rcm_fail(id, CM_REASON_NOT_FOR_OTHER, -EINVAL);
	ret = ret ?: rcm_proxy_install(id, rcm_proxy_alloc(identity->ca_guid, NULL, 0));
	if (!ret)
		id->psn = identity->starting_psn;
	mutex_unlock(&id->call_lock);
	return ret;
}
EXPORT_SYMBOL_GPL(rdma_set_proxy_identity);

/* @path is that of a request, so its source is the device that was asked for. Never sleeps. */
bool rcm_proxy_answers_for(struct rcm_id *listener, const struct sa_path_rec *path)
{
	u32 lid = path->rec_type == SA_PATH_REC_TYPE_IB ? be16_to_cpu(path->ib.slid) : 0;
	const struct rcm_proxy *proxy = rcm_proxy(listener);
	const struct rdma_cm_endpoint *endpoint;
	size_t i;

	for (i = 0; proxy && i < proxy->count; i++) {
		endpoint = &proxy->endpoints[i];
		if ((!endpoint->lid || endpoint->lid == lid) &&
		    (!rcm_endpoint_has_gid(endpoint) ||
		     !memcmp(endpoint->gid, &path->sgid, sizeof(path->sgid))))
			return true;
	}
	return false;
}

int rcm_proxy_reply(struct rcm_id *child, struct ib_cm_id *lower, struct ib_cm_rep_param *rep)
{
	const struct rcm_proxy *proxy = rcm_proxy(child);

	if (child->pub.qp)
		return rcm_fail(child, CM_REASON_PROXY_HAS_QP, -EINVAL);
	return ib_send_cm_rep_for(lower, rep, proxy ? proxy->ca_guid : 0);
}
