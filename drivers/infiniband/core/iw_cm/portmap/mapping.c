// SPDX-License-Identifier: GPL-2.0
/*
 * Port mapping. An RNIC has a TCP stack of its own, whose ports could collide
 * with the host's. A daemon reserves a host port for each of ours and tells
 * peers about it; without the daemon, addresses are used as they are.
 */
#include <cm_common/iw_cm_exports.h>
#include <cm_common/netdev.h>
#include <linux/hashtable.h>
#include <net/ipv6.h>

#include "portmap.h"

/*
 * What the next daemon is told, by port: listeners, stream services, and connections
 * made while a daemon ran. Without one, a connection's path has no lock.
 */
static DEFINE_HASHTABLE(mappings, 10);
static u32 replayed_to;
/* Guards both, and keeps what the daemon hears of them in order. */
static DEFINE_MUTEX(mappings_lock);

static ATOMIC_NOTIFIER_HEAD(outcome_watchers);

bool iwcm_same_endpoint(const struct sockaddr_storage *a, const struct sockaddr_storage *b)
{
	if (a->ss_family != b->ss_family || *iwcm_port_of(a) != *iwcm_port_of(b))
		return false;
	if (a->ss_family == AF_INET)
		return ((const struct sockaddr_in *)a)->sin_addr.s_addr ==
		       ((const struct sockaddr_in *)b)->sin_addr.s_addr;
	return ipv6_addr_equal(&((const struct sockaddr_in6 *)a)->sin6_addr,
			       &((const struct sockaddr_in6 *)b)->sin6_addr);
}

static bool is_wildcard(const struct sockaddr_storage *address)
{
	if (address->ss_family == AF_INET)
		return !((const struct sockaddr_in *)address)->sin_addr.s_addr;
	return ipv6_addr_any(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

/* @address holds the original, whose IP address stands if the answer has none. */
void iwcm_adopt_address(struct sockaddr_storage *address, const struct sockaddr_storage *answer)
{
	if (answer->ss_family != address->ss_family)
		return;
	*iwcm_port_of(address) = *iwcm_port_of(answer);
	if (is_wildcard(answer))
		return;
	if (answer->ss_family == AF_INET)
		((struct sockaddr_in *)address)->sin_addr =
			((const struct sockaddr_in *)answer)->sin_addr;
	else
		((struct sockaddr_in6 *)address)->sin6_addr =
			((const struct sockaddr_in6 *)answer)->sin6_addr;
}

/* Those with the port of @address, and some others. */
static struct hlist_head *bucket_of(const struct sockaddr_storage *address)
{
	lockdep_assert_held(&mappings_lock);
	return &mappings[hash_min(ntohs(*iwcm_port_of(address)), HASH_BITS(mappings))];
}

static bool is_known(const struct iwcm_mapping *mapping)
{
	if (mapping->pending)
		return false;
	if (iwcm_mapper_knows_roles())
		return true;
	if (mapping->role == IWPM_ROLE_STREAM)
		return iwcm_mapper_knows_flags() && !mapping->hidden;
	return !mapping->roles_only;
}

/* Could iwpmd, which knows no roles, take an entry for @address to be @mapping's? */
static bool overlaps(const struct iwcm_mapping *mapping, const struct sockaddr_storage *address)
{
	const struct sockaddr_storage *own = mapping->local;

	if (mapping->role == IWPM_ROLE_CONNECTION || *iwcm_port_of(own) != *iwcm_port_of(address))
		return iwcm_same_endpoint(own, address);
	if (own->ss_family != address->ss_family)
		return own->ss_family == AF_INET6 && is_wildcard(own);
	return is_wildcard(own) || is_wildcard(address) || iwcm_same_endpoint(own, address);
}

static bool overlaps_an_id(const struct sockaddr_storage *address)
{
	struct iwcm_mapping *other;

	hlist_for_each_entry(other, bucket_of(address), node)
		if (other->role != IWPM_ROLE_STREAM && overlaps(other, address))
			return true;
	return false;
}

/*
 * iwpmd would send an RDMA listener's clients to a stream service on the same port,
 * whoever owns that. So it is not told of the service for as long as the id lasts.
 */
static void hide_or_show_streams(const struct sockaddr_storage *address)
{
	struct iwcm_mapping *stream;
	bool was_known;

	hlist_for_each_entry(stream, bucket_of(address), node) {
		if (stream->role != IWPM_ROLE_STREAM)
			continue;
		was_known = is_known(stream);
		stream->hidden = overlaps_an_id(stream->local);
		if (was_known && !is_known(stream)) {
			iwcm_mapper_remove(stream);
			iwcm_fail(NULL, CM_REASON_PORT_IN_USE, -EADDRINUSE);
		} else if (!was_known && is_known(stream)) {
			iwcm_mapper_announce(stream);
		}
	}
}

/* Only root and its own user may have a service hidden that iwpmd knows of. */
static bool would_hide_others_stream(const struct iwcm_mapping *mapping)
{
	struct iwcm_mapping *stream;

	if (iwcm_mapper_knows_roles() || uid_eq(mapping->user, GLOBAL_ROOT_UID))
		return false;
	hlist_for_each_entry(stream, bucket_of(mapping->local), node)
		if (stream->role == IWPM_ROLE_STREAM && is_known(stream) &&
		    !uid_eq(stream->user, mapping->user) && overlaps(mapping, stream->local))
			return true;
	return false;
}

/* For a stream service, whose address the daemon has no say in. */
int iwcm_publish(struct iwcm_mapping *mapping)
{
	struct iwcm_mapping *other;

	mapping->user = current_euid();
	mutex_lock(&mappings_lock);
	hlist_for_each_entry(other, bucket_of(mapping->local), node) {
		if (other->role == mapping->role &&
		    iwcm_same_endpoint(other->local, mapping->local) &&
		    iwcm_same_endpoint(other->mapped, mapping->mapped))
			break;
	}
	if (!other) {
		mapping->hidden = overlaps_an_id(mapping->local);
		hlist_add_head(&mapping->node, bucket_of(mapping->local));
		if (is_known(mapping))
			iwcm_mapper_announce(mapping);
		else if (iwcm_mapper_knows_flags())
			iwcm_fail(NULL, CM_REASON_PORT_IN_USE, -EADDRINUSE);
	}
	mutex_unlock(&mappings_lock);
	return other ? iwcm_fail(NULL, CM_REASON_PORT_IN_USE, -EADDRINUSE) : 0;
}

/*
 * iwpmd has one entry for an address, which it may count for all who share it.
 * After one of them is removed, that entry must be right for the others.
 */
static void rebuild_entry(const struct sockaddr_storage *local)
{
	struct iwcm_mapping *other;

	hlist_for_each_entry(other, bucket_of(local), node) {
		if (is_known(other) && iwcm_same_endpoint(other->local, local))
			iwcm_mapper_remove(other);
	}
	hlist_for_each_entry(other, bucket_of(local), node) {
		if (is_known(other) && iwcm_same_endpoint(other->local, local))
			iwcm_mapper_announce(other);
	}
}

void iwcm_withdraw(struct iwcm_mapping *mapping)
{
	if (hlist_unhashed_lockless(&mapping->node))
		return;
	mutex_lock(&mappings_lock);
	hlist_del_init(&mapping->node);
	if (is_known(mapping))
		iwcm_mapper_remove(mapping);
	if (mapping->role != IWPM_ROLE_STREAM)
		hide_or_show_streams(mapping->local);
	else if (is_known(mapping) && !iwcm_mapper_knows_roles())
		rebuild_entry(mapping->local);
	mutex_unlock(&mappings_lock);
}

static bool is_listed(const struct sockaddr_storage *address)
{
	struct iwcm_mapping *other;

	hlist_for_each_entry(other, bucket_of(address), node)
		if (overlaps(other, address))
			return true;
	return false;
}

/*
 * iwpmd makes an entry for the source of each query, which would divert the clients of
 * a listener on that port. Nothing else depends on the port that a stream query names.
 */
void iwcm_choose_query_port(struct sockaddr_storage *local)
{
	int tries = 16;

	mutex_lock(&mappings_lock);
	while (is_listed(local) && tries--)
		*iwcm_port_of(local) = htons(get_random_u16() | 0x8000);
	mutex_unlock(&mappings_lock);
}

/* An id or a service may have come to that address since. */
void iwcm_remove_query_entry(const struct iwcm_mapping *query)
{
	mutex_lock(&mappings_lock);
	iwcm_mapper_remove(query);
	rebuild_entry(query->local);
	mutex_unlock(&mappings_lock);
}

void iw_cm_leave_unmapped(struct iw_cm_id *cm_id)
{
	to_iwcm_id(cm_id)->never_mapped = true;
}
EXPORT_SYMBOL_GPL(iw_cm_leave_unmapped);

/* A device that keeps its ports binds a wildcard to its own interface. */
static int ifindex_of(struct ib_device *device)
{
	struct net_device *ndev;
	int ifindex;

	rcu_read_lock();
	ndev = cm_port_netdev_rcu(device, rdma_start_port(device));
	ifindex = ndev ? ndev->ifindex : 0;
	rcu_read_unlock();
	return ifindex;
}

/* -EADDRINUSE, with the id unmapped, if its port is another user's at the mapper. */
int iwcm_map(struct iwcm_id *id, bool active)
{
	struct iwcm_mapping *mapping = &id->mapping;
	struct iw_cm_id *pub = &id->pub;
	struct iwcm_address_pair mapped;
	int ret = -ENOTCONN;
	u32 asked = 0;

	pub->m_local_addr = pub->local_addr;
	pub->m_remote_addr = pub->remote_addr;
	if (id->never_mapped)
		return 0;
	mapping->user = current_euid();
	mapping->local = &pub->local_addr;
	mapping->mapped = &id->mapped_local;
	mapping->role = active ? IWPM_ROLE_CONNECTION : IWPM_ROLE_LISTENER;
	mapping->flags = 0;
	if (pub->device->iw_driver_flags & IW_F_NO_PORT_MAP)
		mapping->flags = IWPM_FLAGS_NO_PORT_MAP;
	mapping->ifindex = 0;
	if (!active && mapping->flags && is_wildcard(mapping->local))
		mapping->ifindex = ifindex_of(pub->device);

	pub->mapped = iwcm_mapper_ready(pub->device, mapping->flags);
	if (!pub->mapped && active)
		return 0;
	mutex_lock(&mappings_lock);
	if (pub->mapped && would_hide_others_stream(mapping)) {
		mutex_unlock(&mappings_lock);
		pub->mapped = false;
		return iwcm_fail(id, CM_REASON_PORT_IN_USE, -EADDRINUSE);
	}
	mapping->pending = true;
	hlist_add_head(&mapping->node, bucket_of(mapping->local));
	hide_or_show_streams(mapping->local);
	mutex_unlock(&mappings_lock);

	if (pub->mapped)
		ret = iwcm_mapper_ask(mapping, active ? &pub->remote_addr : NULL, &mapped, &asked);
	if (!ret) {
		iwcm_adopt_address(&pub->m_local_addr, &mapped.local);
		if (active)
			iwcm_adopt_address(&pub->m_remote_addr, &mapped.remote);
	}
	/* iwpmd names another's port if they share a wildcard, but such a driver keeps its own. */
	id->mapped_local = mapping->flags & IWPM_FLAGS_NO_PORT_MAP ? pub->local_addr :
								     pub->m_local_addr;
	/* iwpmd expects to hear only of what a daemon was asked for. */
	mapping->roles_only = !asked;

	/* Even without an answer, the daemon may have an entry to remove. */
	mutex_lock(&mappings_lock);
	mapping->pending = false;
	/* It may yet reserve a port, and name that one to clients. */
	if (ret == -ETIMEDOUT && asked == replayed_to && iwcm_mapper_knows_roles()) {
		iwcm_mapper_remove(mapping);
		asked = 0;
	}
	/* A new daemon may have had neither the request nor a replay of this. */
	if (replayed_to == iwcm_mapper_generation() && replayed_to != asked && is_known(mapping))
		iwcm_mapper_announce(mapping);
	mutex_unlock(&mappings_lock);
	return 0;
}

void iwcm_unmap(struct iwcm_id *id)
{
	iwcm_withdraw(&id->mapping);
	id->pub.mapped = false;
}

/* Turn the addresses of a TCP connection into those that the programs know. */
void iwcm_unmap_request(struct iwcm_id *listener, struct sockaddr_storage *local,
			struct sockaddr_storage *remote)
{
	if (hlist_unhashed_lockless(&listener->mapping.node))
		return;
	iwcm_peer_claim(local, remote);
	*iwcm_port_of(local) = *iwcm_port_of(&listener->pub.local_addr);
}

/* For a daemon that has started anew; unless @again, only if it has had no replay. */
void iwcm_replay_mappings(bool again)
{
	struct iwcm_mapping *mapping;
	struct sk_buff *batch = NULL;
	u32 count = 0;
	int bucket;

	mutex_lock(&mappings_lock);
	if (!again && replayed_to == iwcm_mapper_generation())
		goto end;
	replayed_to = iwcm_mapper_generation();
	hash_for_each(mappings, bucket, mapping, node) {
		if (!is_known(mapping))
			continue;
		if (iwcm_mapper_replay(&batch, mapping))
			goto end;
		count++;
	}
end:
	iwcm_mapper_replay_end(batch, count);
	mutex_unlock(&mappings_lock);
}

void iwcm_report_outcome(const struct sockaddr_storage *asked,
			 const struct sockaddr_storage *mapped, int status)
{
	struct iw_cm_outcome outcome = { asked, mapped, status };

	atomic_notifier_call_chain(&outcome_watchers, 0, &outcome);
}

/* Before the consumer hears of it, so that a retry finds the daemon's cache purged. */
void iwcm_report_connect(struct iwcm_id *id, int status)
{
	if (id->pub.mapped)
		iwcm_report_outcome(&id->pub.remote_addr, &id->pub.m_remote_addr, status);
}

void iw_cm_watch_outcomes(struct notifier_block *watcher)
{
	atomic_notifier_chain_register(&outcome_watchers, watcher);
}
EXPORT_SYMBOL_GPL(iw_cm_watch_outcomes);

void iw_cm_unwatch_outcomes(struct notifier_block *watcher)
{
	atomic_notifier_chain_unregister(&outcome_watchers, watcher);
}
EXPORT_SYMBOL_GPL(iw_cm_unwatch_outcomes);
