// SPDX-License-Identifier: GPL-2.0
/*
 * rdma_resolve_addr(): from a destination to a source address, a device and a next hop. The
 * steps for an IP address are in resolver.c; AF_IB destinations are handled here.
 */
#include "../port.h"
#include "loopback.h"

/**
 * struct rcm_lookup - one attempt of an id to resolve an IP address
 * @id: the id
 * @resolver: the addresses so far, and the reason if @status is an error
 * @status: 0, or why the attempt has failed
 * @queued: ib_core was asked to wait for the neighbour
 *
 * If it is @queued, ib_core owns the result until its callback; from then on the id's
 * call_lock guards it. The id itself is not changed until the attempt has succeeded.
 */
struct rcm_lookup {
	struct rcm_id *id;
	struct rcm_resolver resolver;
	int status;
	bool queued;
};

static void rcm_lookup_callback(int status, struct sockaddr *src, struct rdma_dev_addr *dev_addr,
				void *context)
{
	struct rcm_lookup *lookup = context;

	lookup->status = status;
	lookup->resolver.reason = status == -ETIMEDOUT ? CM_REASON_NO_NEIGHBOUR :
							 CM_REASON_NO_ROUTE;
	rcm_address_import(&lookup->resolver.src, src);
	rcm_queue_work(lookup->id, RCM_WORK_ADDR_DONE);
}

/* If the RoCE policy rules the connection out, fail now rather than wait for the neighbour. */
static bool rcm_lookup_refused_by_policy(struct rcm_lookup *lookup)
{
	struct rcm_resolver trial = lookup->resolver;
	int status;

	if (rcm_resolver_route(&trial, false))
		return false;
	status = rcm_resolver_find_port(&trial) ?: rcm_resolver_choose_gid(&trial);
	rcm_source_put(&trial.source);
	/* A port or GID entry that is missing now may be there when the neighbour is. */
	if (!status || status == -ENODEV)
		return false;
	lookup->status = status;
	lookup->resolver.reason = trial.reason;
	return true;
}

/* An id that was bound under ip_nonlocal_bind can send only once its address exists. */
static int rcm_resolver_start(struct rcm_resolver *resolver, struct rcm_id *id,
			      const union rcm_address *dst)
{
	const union rcm_address *src = rcm_src(&id->pub);
	struct net_device *ndev;
	int ifindex;

	rcm_resolver_init_for_id(resolver, id, dst);
	if (id->dev || rcm_address_is_wildcard(src))
		return 0;
	rcu_read_lock();
	ndev = rcm_address_netdev_rcu(rcm_net(id), src, false);
	ifindex = ndev ? ndev->ifindex : 0;
	rcu_read_unlock();
	resolver->dev_addr.bound_dev_if = ifindex;
	if (ifindex && !rdma_translate_ip(&src->any, &resolver->dev_addr))
		return 0;
	return rcm_fail_ctx(id, CM_REASON_ADDRESS_NOT_LOCAL, -EADDRNOTAVAIL,
			    (struct rcm_failure_ctx){ .peer = dst });
}

static int rcm_lookup_start(struct rcm_id *id, const union rcm_address *dst,
			    unsigned long timeout_ms)
{
	struct rcm_lookup *lookup = kzalloc(sizeof(*lookup), GFP_KERNEL);
	struct rcm_resolver *resolver;
	int ret;

	if (!lookup)
		return rcm_fail(id, CM_REASON_NO_MEMORY, -ENOMEM);
	lookup->id = id;
	resolver = &lookup->resolver;
	ret = rcm_resolver_start(resolver, id, dst);
	if (ret) {
		kfree(lookup);
		return ret;
	}

	ret = rcm_resolver_route(resolver, true);
	if (ret == -EWOULDBLOCK && rcm_lookup_refused_by_policy(lookup)) {
		ret = 0;
	} else if (ret == -EWOULDBLOCK) {
		lookup->queued = true;
		ret = rdma_resolve_ip(&resolver->src.any, &dst->any, &resolver->dev_addr,
				      timeout_ms, rcm_lookup_callback, false, lookup);
	}
	if (ret) {
		kfree(lookup);
		return rcm_fail_to_resolve(id, CM_REASON_NO_ROUTE, ret, dst);
	}
	id->lookup = lookup;
	return 0;
}

/* Cancel even after the callback has run: ib_core refers to the request until that has returned. */
void rcm_lookup_cancel(struct rcm_id *id)
{
	if (id->lookup && id->lookup->queued)
		rdma_addr_cancel(&id->lookup->resolver.dev_addr);
	kfree(id->lookup);
	id->lookup = NULL;
}

/* Store these addresses in the id and, unless @source is empty, attach the id to it. */
static int rcm_commit_addresses(struct rcm_id *id, struct rcm_source *source,
				const union rcm_address *src, struct rdma_dev_addr *dev_addr)
{
	int ret = 0;

	swap(*rcm_dev_addr(id), *dev_addr);
	if (source->dev)
		ret = rcm_attach(id, source);
	if (ret)
		swap(*rcm_dev_addr(id), *dev_addr);
	else
		rcm_port_set_addresses(id, src, NULL);
	rcm_source_put(source);
	return ret;
}

/* Take the steps after routing, which has ended with @status, and store the result in the id. */
static int rcm_resolver_commit(struct rcm_resolver *resolver, struct rcm_id *id, int status)
{
	struct rcm_source *source = &resolver->source;
	int ret;

	/* The policy could still be set until the id's state changed. */
	resolver->roce.policy = rcm_options(id).roce_policy;
	ret = status ?: rcm_resolver_find_port(resolver);
	ret = ret ?: rcm_resolver_choose_gid(resolver);
	if (ret) {
		rcm_source_put(source);
		return rcm_fail_to_resolve(id, resolver->reason, ret, &resolver->dst);
	}
	/* A bound id keeps its port, but may change to the GID entry of the other RoCE version. */
	if (id->dev) {
		if (source->gid)
			swap(resolver->dev_addr.sgid_attr, source->gid);
		rcm_source_put(source);
	}
	return rcm_commit_addresses(id, source, &resolver->src, &resolver->dev_addr);
}

/* Called inside an event. A destination that needed no lookup has been committed already. */
int rcm_addr_complete(struct rcm_id *id)
{
	struct rdma_cm_event event = {};
	struct rcm_cell cell;

	mutex_lock(&id->call_lock);
	if (id->lookup && rcm_allows(id, RCM_ADDR_FOUND))
		event.status = rcm_resolver_commit(&id->lookup->resolver, id, id->lookup->status);
	rcm_lookup_cancel(id);
	cell = rcm_step(id, event.status ? RCM_ADDR_NOT_FOUND : RCM_ADDR_FOUND);
	mutex_unlock(&id->call_lock);
	return rcm_call_handler(id, cell, &event);
}

/* Needs no neighbour, so the id has its device when the call returns. Fills in a zero @dst. */
static int rcm_resolve_loopback(struct rcm_id *id, union rcm_address *dst)
{
	struct rcm_resolver resolver;
	int ret = rcm_resolver_start(&resolver, id, dst);

	if (ret)
		return ret;
	ret = rcm_resolver_route(&resolver, true);
	*dst = resolver.dst;
	return rcm_resolver_commit(&resolver, id, ret);
}

static int rcm_resolve_loopback_gid(struct rcm_id *id)
{
	struct rdma_dev_addr dev_addr = *rcm_dev_addr(id);
	union rcm_address src = *rcm_src(&id->pub);
	struct rcm_source source = {};
	enum cm_reason reason;
	union ib_gid gid;
	int ret;

	if (!id->dev) {
		if (rcm_source_for_loopback(id, &source))
			return rcm_fail(id, CM_REASON_NO_RDMA_PORT, -ENODEV);
		ret = rcm_loopback_ib_dev_addr(&source, &dev_addr, &reason);
		if (ret) {
			rcm_source_put(&source);
			return rcm_fail(id, reason, ret);
		}
		rcm_address_make_loopback(&src);
	}
	rdma_addr_get_sgid(&dev_addr, &gid);
	rdma_addr_set_dgid(&dev_addr, &gid);
	return rcm_commit_addresses(id, &source, &src, &dev_addr);
}

static int rcm_resolve_gid(struct rcm_id *id, const struct sockaddr_ib *dst)
{
	struct rdma_dev_addr dev_addr = *rcm_dev_addr(id);
	union rcm_address src = *rcm_src(&id->pub);
	struct rcm_source source = {};

	if (!id->dev) {
		if (rcm_source_for_gid(id, dst, &source))
			return rcm_fail_ctx(id, CM_REASON_NO_RDMA_PORT, -ENODEV,
					    (struct rcm_failure_ctx){ .peer = (const void *)dst });
		memcpy(&src.ib.sib_addr, &source.gid->gid, sizeof(src.ib.sib_addr));
		dev_addr.dev_type = ARPHRD_INFINIBAND;
		rdma_addr_set_sgid(&dev_addr, (union ib_gid *)&src.ib.sib_addr);
		ib_addr_set_pkey(&dev_addr, ntohs(src.ib.sib_pkey));
	}
	rdma_addr_set_dgid(&dev_addr, (union ib_gid *)&dst->sib_addr);
	return rcm_commit_addresses(id, &source, &src, &dev_addr);
}

static int rcm_bind_for_resolve(struct rcm_id *id, const struct sockaddr *given,
				const union rcm_address *dst)
{
	union rcm_address src;

	rcm_address_make_zero(&src, dst->any.sa_family);
	if (given && given->sa_family) {
		if (!rcm_address_import(&src, given))
			return rcm_fail(id, CM_REASON_BAD_FAMILY, -EAFNOSUPPORT);
		if (src.any.sa_family != dst->any.sa_family)
			return rcm_fail(id, CM_REASON_FAMILY_MISMATCH, -EINVAL);
	} else if (dst->any.sa_family == AF_IB) {
		src.ib.sib_pkey = dst->ib.sib_pkey;
	} else if (!rdma_addr_size(&dst->any)) {
		return rcm_fail(id, CM_REASON_BAD_FAMILY, -EAFNOSUPPORT);
	}
	return rcm_bind(id, &src, dst);
}

static int rcm_resolve_addr(struct rcm_id *id, union rcm_address *dst, unsigned long timeout_ms)
{
	int ret = rcm_check(id, RCM_RESOLVE_ADDR);

	if (ret)
		return ret;
	if (rcm_src(&id->pub)->any.sa_family != dst->any.sa_family)
		return rcm_fail(id, CM_REASON_FAMILY_MISMATCH, -EINVAL);

	if (dst->any.sa_family == AF_IB)
		ret = rcm_address_is_wildcard(dst) ? rcm_resolve_loopback_gid(id) :
						     rcm_resolve_gid(id, &dst->ib);
	else if (rcm_address_is_wildcard(dst))
		ret = rcm_resolve_loopback(id, dst);
	else
		ret = rcm_lookup_start(id, dst, timeout_ms);
	if (ret)
		return ret;

	rcm_port_set_addresses(id, NULL, dst);
	rcm_step(id, RCM_RESOLVE_ADDR);
	return 0;
}

int rdma_resolve_addr(struct rdma_cm_id *pub, struct sockaddr *src_addr,
		      const struct sockaddr *dst_addr, unsigned long timeout_ms)
{
	struct rcm_id *id = to_rcm_id(pub);
	union rcm_address dst;
	bool done;
	int ret = 0;

	rcm_address_import(&dst, dst_addr);
	mutex_lock(&id->call_lock);
	if (rcm_allows(id, RCM_BIND))
		ret = rcm_bind_for_resolve(id, src_addr, &dst);
	ret = ret ?: rcm_resolve_addr(id, &dst, timeout_ms);
	done = !ret && (!id->lookup || !id->lookup->queued);
	rcm_end_call(id, done, RCM_WORK_ADDR_DONE);
	return ret;
}
EXPORT_SYMBOL(rdma_resolve_addr);
