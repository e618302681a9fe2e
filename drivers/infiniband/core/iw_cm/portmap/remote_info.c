// SPDX-License-Identifier: GPL-2.0
/*
 * The original addresses of remote clients.
 *
 * When the daemon answers a remote client's query, it sends us REMOTE_INFO: the mapped address that
 * the client's connection will come from, and the original address that it stands for. The
 * connection follows at once or never, so each record is kept only briefly.
 */
#include <linux/hashtable.h>

#include "portmap.h"

#define MAX_REMOTES	16384
#define REMOTE_LIFETIME	(30 * HZ)

/* One REMOTE_INFO record. iwcm_pm_remotes_lock guards its links; the rest is constant. */
struct iwcm_pm_remote {
	struct list_head node;
	struct hlist_node by_port;
	unsigned long expires;
	__be16 mapped_local_port;
	struct sockaddr_storage mapped;
	struct sockaddr_storage original;
};

/*
 * The list is oldest first. The hash table is keyed by the client's mapped port, and its chains are
 * newest first. The lock guards both, and the count.
 */
static LIST_HEAD(iwcm_pm_remotes);
static DEFINE_HASHTABLE(iwcm_pm_remotes_by_port, 8);
static unsigned int iwcm_pm_remote_count;
static DEFINE_MUTEX(iwcm_pm_remotes_lock);

static void iwcm_pm_remote_free(struct iwcm_pm_remote *peer)
{
	list_del(&peer->node);
	hash_del(&peer->by_port);
	iwcm_pm_remote_count--;
	kfree(peer);
}

/* Free the expired records, and then the oldest ones until at most @keep are left. */
static void iwcm_pm_remote_trim(unsigned int keep)
{
	struct iwcm_pm_remote *peer, *next;

	list_for_each_entry_safe(peer, next, &iwcm_pm_remotes, node) {
		if (iwcm_pm_remote_count <= keep && time_before(jiffies, peer->expires))
			break;
		iwcm_pm_remote_free(peer);
	}
}

void iwcm_pm_remote_add(const struct sockaddr_storage *mapped_local,
			const struct sockaddr_storage *mapped_remote,
			const struct sockaddr_storage *remote)
{
	struct iwcm_pm_remote *peer = kzalloc(sizeof(*peer), GFP_KERNEL);

	if (!peer) {
		iwcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM);
		return;
	}
	peer->expires = jiffies + REMOTE_LIFETIME;
	peer->mapped_local_port = *iwcm_addr_port(mapped_local);
	peer->mapped = *mapped_remote;
	peer->original = *remote;

	mutex_lock(&iwcm_pm_remotes_lock);
	iwcm_pm_remote_trim(MAX_REMOTES - 1);
	list_add_tail(&peer->node, &iwcm_pm_remotes);
	hash_add(iwcm_pm_remotes_by_port, &peer->by_port, ntohs(*iwcm_addr_port(mapped_remote)));
	iwcm_pm_remote_count++;
	mutex_unlock(&iwcm_pm_remotes_lock);
}

/*
 * If there is a record for @remote, replace it with the client's original address. Only the port of
 * @mapped_local is compared, because a listener's IP address may be a wildcard.
 */
void iwcm_pm_remote_translate(const struct sockaddr_storage *mapped_local,
			      struct sockaddr_storage *remote)
{
	struct iwcm_pm_remote *peer;

	if (list_empty(&iwcm_pm_remotes))
		return;
	mutex_lock(&iwcm_pm_remotes_lock);
	iwcm_pm_remote_trim(MAX_REMOTES);
	hash_for_each_possible(iwcm_pm_remotes_by_port, peer, by_port,
			       ntohs(*iwcm_addr_port(remote))) {
		if (peer->mapped_local_port == *iwcm_addr_port(mapped_local) &&
		    iwcm_addr_equal(&peer->mapped, remote)) {
			iwcm_pm_apply_address(remote, &peer->original);
			iwcm_pm_remote_free(peer);
			break;
		}
	}
	mutex_unlock(&iwcm_pm_remotes_lock);
}

void iwcm_pm_remote_flush(void)
{
	mutex_lock(&iwcm_pm_remotes_lock);
	iwcm_pm_remote_trim(0);
	mutex_unlock(&iwcm_pm_remotes_lock);
}
