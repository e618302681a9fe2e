// SPDX-License-Identifier: GPL-2.0
/*
 * The table of port mappings, and the hooks through which iw_cm's core uses the port mapper.
 *
 * An RNIC has a TCP stack of its own, whose ports could collide with the host's. A userspace daemon
 * therefore reserves a host port for each of ours and tells peers about it. Without a daemon, or if
 * it fails, addresses are used unmapped.
 *
 * There are two daemons. rdmapmd knows the role of each mapping: listener, connection or stream
 * service (see service.c). iwpmd knows no roles and has one entry for each address, which several
 * functions here have to work around.
 */
#include <cm_common/iw_cm_exports.h>
#include <cm_common/netdev.h>
#include <linux/hashtable.h>
#include <net/ipv6.h>

#include "portmap.h"

/*
 * The mappings that are replayed to a new daemon, hashed by port: listeners, stream services, and
 * the connections that were made while a daemon ran. Without a daemon, a connect does not use the
 * table and so takes no global lock.
 */
static DEFINE_HASHTABLE(iwcm_pm_mappings, 10);
static u32 iwcm_pm_replayed_generation;
/* Guards the table and the generation above, and keeps the messages about them in order. */
static DEFINE_MUTEX(iwcm_pm_mappings_lock);

/* Called under RCU. */
static iw_cm_outcome_watcher *iwcm_pm_outcome_watcher;

static bool iwcm_addr_is_wildcard(const struct sockaddr_storage *address)
{
	if (address->ss_family == AF_INET)
		return !((const struct sockaddr_in *)address)->sin_addr.s_addr;
	return ipv6_addr_any(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

/* Update @address from the daemon's @reply. If that is a wildcard, only the port changes. */
void iwcm_pm_apply_address(struct sockaddr_storage *address, const struct sockaddr_storage *reply)
{
	if (reply->ss_family != address->ss_family)
		return;
	*iwcm_addr_port(address) = *iwcm_addr_port(reply);
	if (iwcm_addr_is_wildcard(reply))
		return;
	if (reply->ss_family == AF_INET)
		((struct sockaddr_in *)address)->sin_addr =
			((const struct sockaddr_in *)reply)->sin_addr;
	else
		((struct sockaddr_in6 *)address)->sin6_addr =
			((const struct sockaddr_in6 *)reply)->sin6_addr;
}

/* Returns the hash chain for the port of @address. It may hold other ports too. */
static struct hlist_head *iwcm_pm_bucket(const struct sockaddr_storage *address)
{
	lockdep_assert_held(&iwcm_pm_mappings_lock);
	return &iwcm_pm_mappings[hash_min(ntohs(*iwcm_addr_port(address)),
					  HASH_BITS(iwcm_pm_mappings))];
}

/* Is the current daemon supposed to have an entry for @mapping? */
static bool iwcm_pm_daemon_has_entry(const struct iwcm_pm_mapping *mapping)
{
	if (mapping->pending)
		return false;
	if (iwcm_pm_daemon_has_roles())
		return true;
	if (mapping->role == IWPM_ROLE_STREAM)
		return iwcm_pm_daemon_has_flags() && !mapping->hidden;
	return !mapping->roles_only;
}

/* Could iwpmd mistake an entry for @address for the entry of @mapping? */
static bool iwcm_pm_overlaps(const struct iwcm_pm_mapping *mapping,
			     const struct sockaddr_storage *address)
{
	const struct sockaddr_storage *own = mapping->local;

	if (mapping->role == IWPM_ROLE_CONNECTION ||
	    *iwcm_addr_port(own) != *iwcm_addr_port(address))
		return iwcm_addr_equal(own, address);
	if (own->ss_family != address->ss_family)
		return own->ss_family == AF_INET6 && iwcm_addr_is_wildcard(own);
	return iwcm_addr_is_wildcard(own) || iwcm_addr_is_wildcard(address) ||
	       iwcm_addr_equal(own, address);
}

static bool iwcm_pm_overlaps_id(const struct sockaddr_storage *address)
{
	struct iwcm_pm_mapping *other;

	hlist_for_each_entry(other, iwcm_pm_bucket(address), node)
		if (other->role != IWPM_ROLE_STREAM && iwcm_pm_overlaps(other, address))
			return true;
	return false;
}

/*
 * iwpmd would send an RDMA listener's clients to a stream service on the same port, whoever owns
 * that service. So a service is hidden from iwpmd for as long as an id overlaps it.
 */
static void iwcm_pm_update_hidden_services(const struct sockaddr_storage *address)
{
	struct iwcm_pm_mapping *stream;
	bool had_entry;

	hlist_for_each_entry(stream, iwcm_pm_bucket(address), node) {
		if (stream->role != IWPM_ROLE_STREAM)
			continue;
		had_entry = iwcm_pm_daemon_has_entry(stream);
		stream->hidden = iwcm_pm_overlaps_id(stream->local);
		if (had_entry && !iwcm_pm_daemon_has_entry(stream)) {
			iwcm_pm_send_remove(stream);
			iwcm_fail(NULL, CM_REASON_PORT_IN_USE, -EADDRINUSE);
		} else if (!had_entry && iwcm_pm_daemon_has_entry(stream)) {
			iwcm_pm_send_mapinfo(stream);
		}
	}
}

/*
 * Would @mapping hide a service that iwpmd knows and that belongs to another user? Only root may do
 * that.
 */
static bool iwcm_pm_would_hide_foreign_service(const struct iwcm_pm_mapping *mapping)
{
	struct iwcm_pm_mapping *stream;

	if (iwcm_pm_daemon_has_roles() || uid_eq(mapping->user, GLOBAL_ROOT_UID))
		return false;
	hlist_for_each_entry(stream, iwcm_pm_bucket(mapping->local), node)
		if (stream->role == IWPM_ROLE_STREAM && iwcm_pm_daemon_has_entry(stream) &&
		    !uid_eq(stream->user, mapping->user) &&
		    iwcm_pm_overlaps(mapping, stream->local))
			return true;
	return false;
}

/* Add the mapping of a stream service. The service chooses its address, and the daemon is told. */
int iwcm_pm_add_service(struct iwcm_pm_mapping *mapping)
{
	struct iwcm_pm_mapping *other;

	mapping->user = current_euid();
	mutex_lock(&iwcm_pm_mappings_lock);
	hlist_for_each_entry(other, iwcm_pm_bucket(mapping->local), node) {
		if (other->role == mapping->role &&
		    iwcm_addr_equal(other->local, mapping->local) &&
		    iwcm_addr_equal(other->mapped, mapping->mapped))
			break;
	}
	if (!other) {
		mapping->hidden = iwcm_pm_overlaps_id(mapping->local);
		hlist_add_head(&mapping->node, iwcm_pm_bucket(mapping->local));
		if (iwcm_pm_daemon_has_entry(mapping))
			iwcm_pm_send_mapinfo(mapping);
		else if (iwcm_pm_daemon_has_flags())
			iwcm_fail(NULL, CM_REASON_PORT_IN_USE, -EADDRINUSE);
	}
	mutex_unlock(&iwcm_pm_mappings_lock);
	return other ? iwcm_fail(NULL, CM_REASON_PORT_IN_USE, -EADDRINUSE) : 0;
}

/*
 * iwpmd has one entry for an address, and may count a reference on it for each mapping that shares
 * the address. After one of them has been removed, remove and add the others again, so that the
 * entry is right for them.
 */
static void iwcm_pm_rebuild_entry(const struct sockaddr_storage *local)
{
	struct iwcm_pm_mapping *other;

	hlist_for_each_entry(other, iwcm_pm_bucket(local), node) {
		if (iwcm_pm_daemon_has_entry(other) && iwcm_addr_equal(other->local, local))
			iwcm_pm_send_remove(other);
	}
	hlist_for_each_entry(other, iwcm_pm_bucket(local), node) {
		if (iwcm_pm_daemon_has_entry(other) && iwcm_addr_equal(other->local, local))
			iwcm_pm_send_mapinfo(other);
	}
}

void iwcm_pm_remove_mapping(struct iwcm_pm_mapping *mapping)
{
	if (hlist_unhashed_lockless(&mapping->node))
		return;
	mutex_lock(&iwcm_pm_mappings_lock);
	hlist_del_init(&mapping->node);
	if (iwcm_pm_daemon_has_entry(mapping))
		iwcm_pm_send_remove(mapping);
	if (mapping->role != IWPM_ROLE_STREAM)
		iwcm_pm_update_hidden_services(mapping->local);
	else if (iwcm_pm_daemon_has_entry(mapping) && !iwcm_pm_daemon_has_roles())
		iwcm_pm_rebuild_entry(mapping->local);
	mutex_unlock(&iwcm_pm_mappings_lock);
}

static bool iwcm_pm_address_in_use(const struct sockaddr_storage *address)
{
	struct iwcm_pm_mapping *other;

	hlist_for_each_entry(other, iwcm_pm_bucket(address), node)
		if (iwcm_pm_overlaps(other, address))
			return true;
	return false;
}

/*
 * Move @local to a port that no mapping uses. iwpmd makes an entry for the source address of each
 * query, which would divert the clients of a listener on that port. Nothing else depends on the
 * source port of a stream query.
 */
void iwcm_pm_choose_query_port(struct sockaddr_storage *local)
{
	int tries = 16;

	mutex_lock(&iwcm_pm_mappings_lock);
	while (iwcm_pm_address_in_use(local) && tries--)
		*iwcm_addr_port(local) = htons(get_random_u16() | 0x8000);
	mutex_unlock(&iwcm_pm_mappings_lock);
}

/*
 * Remove iwpmd's entry for a query's source address, and restore it for any id or service that has
 * taken that address since.
 */
void iwcm_pm_remove_query_entry(const struct iwcm_pm_mapping *query)
{
	mutex_lock(&iwcm_pm_mappings_lock);
	iwcm_pm_send_remove(query);
	iwcm_pm_rebuild_entry(query->local);
	mutex_unlock(&iwcm_pm_mappings_lock);
}

void iw_cm_leave_unmapped(struct iw_cm_id *cm_id)
{
	to_iwcm_id(cm_id)->never_mapped = true;
}
EXPORT_SYMBOL_GPL(iw_cm_leave_unmapped);

/* A device that does not map ports binds a wildcard listener to its own interface only. */
static int iwcm_pm_device_ifindex(struct ib_device *device)
{
	struct net_device *ndev;
	int ifindex;

	rcu_read_lock();
	ndev = cm_port_netdev_rcu(device, rdma_start_port(device));
	ifindex = ndev ? ndev->ifindex : 0;
	rcu_read_unlock();
	return ifindex;
}

/*
 * Ask the daemon, if there is one, for the mapped addresses of a listen or (if @active) a connect.
 * Returns -EADDRINUSE, with the id unmapped, if the port belongs to another user's stream service.
 * Any other failure leaves the addresses as they are, and returns 0.
 */
int iwcm_pm_map(struct iwcm_id *id, bool active)
{
	struct iwcm_pm_mapping *mapping = &id->mapping;
	struct iw_cm_id *pub = &id->pub;
	struct iwcm_address_pair mapped;
	int ret = -ENOTCONN;
	u32 sent_generation = 0;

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
	if (!active && mapping->flags && iwcm_addr_is_wildcard(mapping->local))
		mapping->ifindex = iwcm_pm_device_ifindex(pub->device);

	pub->mapped = iwcm_pm_daemon_ready(pub->device, mapping->flags);
	if (!pub->mapped && active)
		return 0;
	mutex_lock(&iwcm_pm_mappings_lock);
	if (pub->mapped && iwcm_pm_would_hide_foreign_service(mapping)) {
		mutex_unlock(&iwcm_pm_mappings_lock);
		pub->mapped = false;
		return iwcm_fail(id, CM_REASON_PORT_IN_USE, -EADDRINUSE);
	}
	mapping->pending = true;
	hlist_add_head(&mapping->node, iwcm_pm_bucket(mapping->local));
	iwcm_pm_update_hidden_services(mapping->local);
	mutex_unlock(&iwcm_pm_mappings_lock);

	if (pub->mapped)
		ret = iwcm_pm_map_sync(mapping, active ? &pub->remote_addr : NULL, &mapped,
				       &sent_generation);
	if (!ret) {
		iwcm_pm_apply_address(&pub->m_local_addr, &mapped.local);
		if (active)
			iwcm_pm_apply_address(&pub->m_remote_addr, &mapped.remote);
	}
	/*
	 * iwpmd may answer with the port of another mapping that shares a wildcard, but a driver
	 * with IW_F_NO_PORT_MAP keeps its own port.
	 */
	id->mapped_local = mapping->flags & IWPM_FLAGS_NO_PORT_MAP ? pub->local_addr :
								     pub->m_local_addr;
	/* iwpmd expects to be told only about mappings that a daemon was asked for. */
	mapping->roles_only = !sent_generation;

	/* The mapping stays in the table even without a reply: the daemon may have an entry. */
	mutex_lock(&iwcm_pm_mappings_lock);
	mapping->pending = false;
	/*
	 * A slow daemon may still reserve a port and send clients there. Remove that entry, and
	 * announce the real address below.
	 */
	if (ret == -ETIMEDOUT && sent_generation == iwcm_pm_replayed_generation &&
	    iwcm_pm_daemon_has_roles()) {
		iwcm_pm_send_remove(mapping);
		sent_generation = 0;
	}
	/* A daemon that started meanwhile has had neither this request nor a replay of it. */
	if (iwcm_pm_replayed_generation == iwcm_pm_daemon_generation() &&
	    iwcm_pm_replayed_generation != sent_generation && iwcm_pm_daemon_has_entry(mapping))
		iwcm_pm_send_mapinfo(mapping);
	mutex_unlock(&iwcm_pm_mappings_lock);
	return 0;
}

void iwcm_pm_unmap(struct iwcm_id *id)
{
	iwcm_pm_remove_mapping(&id->mapping);
	id->pub.mapped = false;
}

/* Translate a connect request's addresses from those on the wire to those that consumers use. */
void iwcm_pm_translate_request(struct iwcm_id *listener, struct sockaddr_storage *local,
			       struct sockaddr_storage *remote)
{
	iwcm_pm_remote_translate(local, remote);
	*iwcm_addr_port(local) = *iwcm_addr_port(&listener->pub.local_addr);
}

/*
 * Send the table to a daemon that has just started. Unless @force is set, a daemon gets only one
 * replay.
 */
void iwcm_pm_replay_mappings(bool force)
{
	struct iwcm_pm_mapping *mapping;
	struct sk_buff *batch = NULL;
	u32 count = 0;
	int bucket;

	mutex_lock(&iwcm_pm_mappings_lock);
	if (!force && iwcm_pm_replayed_generation == iwcm_pm_daemon_generation())
		goto end;
	iwcm_pm_replayed_generation = iwcm_pm_daemon_generation();
	hash_for_each(iwcm_pm_mappings, bucket, mapping, node) {
		if (!iwcm_pm_daemon_has_entry(mapping))
			continue;
		if (iwcm_pm_batch_add(&batch, mapping))
			goto end;
		count++;
	}
end:
	iwcm_pm_batch_finish(batch, count);
	mutex_unlock(&iwcm_pm_mappings_lock);
}

void iwcm_pm_notify_outcome(const struct sockaddr_storage *asked,
			    const struct sockaddr_storage *mapped, int status)
{
	struct iw_cm_outcome outcome = { asked, mapped, status };
	iw_cm_outcome_watcher *watcher;

	rcu_read_lock();
	/* Pairs with the store in iw_cm_watch_outcomes(). */
	watcher = smp_load_acquire(&iwcm_pm_outcome_watcher);
	if (watcher)
		watcher(&outcome);
	rcu_read_unlock();
}

/*
 * Report the result of a connect to the daemon. Called before the consumer gets the result, so that
 * the daemon's cache is already purged when the consumer tries again.
 */
void iwcm_pm_report_connect(struct iwcm_id *id, int status)
{
	iwcm_pm_notify_outcome(&id->pub.remote_addr, &id->pub.m_remote_addr, status);
}

void iw_cm_watch_outcomes(iw_cm_outcome_watcher *watcher)
{
	/* Whoever calls the watcher also sees what its module has set up. */
	smp_store_release(&iwcm_pm_outcome_watcher, watcher);
	if (!watcher)
		synchronize_rcu_expedited();
}
EXPORT_SYMBOL_GPL(iw_cm_watch_outcomes);

int __init iwcm_pm_init(void)
{
	int ret = iwcm_pm_queue_init();

	if (ret)
		return ret;
	ret = iwcm_pm_service_init();
	if (ret) {
		iwcm_pm_queue_exit();
		return ret;
	}
	iwcm_pm_netlink_init();
	return 0;
}

void __exit iwcm_pm_exit(void)
{
	iwcm_pm_netlink_exit();
	iwcm_pm_service_exit();
	iwcm_pm_queue_exit();
}
