// SPDX-License-Identifier: GPL-2.0
/*
 * Port mapping. An RNIC has a TCP stack of its own, whose ports could collide
 * with the host's. A daemon reserves a host port for each of ours and tells
 * peers about it; without the daemon, addresses are used as they are.
 */
#include <net/ipv6.h>

#include "portmap.h"

/* Only ids made while a daemon runs come here, so the usual path has no lock. */
static LIST_HEAD(mapped_ids);
static DEFINE_MUTEX(mapped_ids_lock);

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

void iwcm_map(struct iwcm_id *id, bool active)
{
	struct iw_cm_id *pub = &id->pub;
	struct iwcm_address_pair mapped;
	int ret;

	pub->m_local_addr = pub->local_addr;
	pub->m_remote_addr = pub->remote_addr;
	if (!iwcm_mapper_ready(pub->device))
		return;

	ret = iwcm_mapper_ask(pub, active, &mapped);
	if (!ret) {
		iwcm_adopt_address(&pub->m_local_addr, &mapped.local);
		if (active)
			iwcm_adopt_address(&pub->m_remote_addr, &mapped.remote);
	}
	/* Even without an answer, the daemon may have an entry to remove. */
	mutex_lock(&mapped_ids_lock);
	list_add_tail(&id->mapping, &mapped_ids);
	pub->mapped = true;
	mutex_unlock(&mapped_ids_lock);
}

void iwcm_unmap(struct iwcm_id *id)
{
	if (!id->pub.mapped)
		return;
	mutex_lock(&mapped_ids_lock);
	list_del(&id->mapping);
	id->pub.mapped = false;
	mutex_unlock(&mapped_ids_lock);
	iwcm_mapper_remove(&id->pub);
}

/* Turn the addresses of a TCP connection into those that the programs know. */
void iwcm_unmap_request(struct iwcm_id *listener, struct sockaddr_storage *local,
			struct sockaddr_storage *remote)
{
	if (!listener->pub.mapped)
		return;
	iwcm_peer_claim(local, remote);
	*iwcm_port_of(local) = *iwcm_port_of(&listener->pub.local_addr);
}

/* For a daemon that has started anew. */
void iwcm_replay_mappings(void)
{
	struct sk_buff *batch = NULL;
	struct iwcm_id *id;
	u32 count = 0;

	mutex_lock(&mapped_ids_lock);
	list_for_each_entry(id, &mapped_ids, mapping) {
		if (iwcm_mapper_replay(&batch, &id->pub))
			break;
		count++;
	}
	iwcm_mapper_replay_end(batch, count);
	mutex_unlock(&mapped_ids_lock);
}
