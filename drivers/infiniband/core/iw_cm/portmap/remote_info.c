// SPDX-License-Identifier: GPL-2.0
/*
 * When the daemon answers a remote client, it tells us which address that
 * client's connection will come from, and which one it stands for. The
 * connection follows at once or never, so each is kept only briefly.
 */
#include <linux/hashtable.h>

#include "portmap.h"

#define MAX_REMOTES	16384
#define REMOTE_LIFETIME	(30 * HZ)

struct iwcm_pm_remote {
	struct list_head node;
	struct hlist_node by_port;
	unsigned long expires;
	__be16 mapped_local_port;
	struct sockaddr_storage mapped;
	struct sockaddr_storage original;
};

/* Oldest first; and by the client's mapped port, newest first. The lock guards both. */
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

/* Replace @remote if it was announced. A listener's IP address may be a wildcard. */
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
