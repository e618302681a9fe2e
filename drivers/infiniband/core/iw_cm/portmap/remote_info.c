// SPDX-License-Identifier: GPL-2.0
/*
 * When the daemon answers a remote client, it tells us which address that
 * client's connection will come from, and which one it stands for. The
 * connection follows at once or never, so each is kept only briefly.
 */
#include <linux/hashtable.h>

#include "portmap.h"

#define MAX_PEERS	16384
#define PEER_LIFETIME	(30 * HZ)

struct peer {
	struct list_head node;
	struct hlist_node by_port;
	unsigned long expires;
	__be16 mapped_local_port;
	struct sockaddr_storage mapped;
	struct sockaddr_storage original;
};

/* Oldest first; and by the client's mapped port, newest first. The lock guards both. */
static LIST_HEAD(peers);
static DEFINE_HASHTABLE(peers_by_port, 8);
static unsigned int peer_count;
static DEFINE_MUTEX(peers_lock);

static void forget(struct peer *peer)
{
	list_del(&peer->node);
	hash_del(&peer->by_port);
	peer_count--;
	kfree(peer);
}

static void forget_old(unsigned int keep)
{
	struct peer *peer, *next;

	list_for_each_entry_safe(peer, next, &peers, node) {
		if (peer_count <= keep && time_before(jiffies, peer->expires))
			break;
		forget(peer);
	}
}

void iwcm_peer_announced(const struct sockaddr_storage *mapped_local,
			 const struct sockaddr_storage *mapped_remote,
			 const struct sockaddr_storage *remote)
{
	struct peer *peer = kzalloc(sizeof(*peer), GFP_KERNEL);

	if (!peer) {
		iwcm_fail(NULL, CM_REASON_NO_MEMORY, -ENOMEM);
		return;
	}
	peer->expires = jiffies + PEER_LIFETIME;
	peer->mapped_local_port = *iwcm_port_of(mapped_local);
	peer->mapped = *mapped_remote;
	peer->original = *remote;

	mutex_lock(&peers_lock);
	forget_old(MAX_PEERS - 1);
	list_add_tail(&peer->node, &peers);
	hash_add(peers_by_port, &peer->by_port, ntohs(*iwcm_port_of(mapped_remote)));
	peer_count++;
	mutex_unlock(&peers_lock);
}

/* Replace @remote if it was announced. A listener's IP address may be a wildcard. */
void iwcm_peer_claim(const struct sockaddr_storage *mapped_local,
		     struct sockaddr_storage *remote)
{
	struct peer *peer;

	if (list_empty(&peers))
		return;
	mutex_lock(&peers_lock);
	forget_old(MAX_PEERS);
	hash_for_each_possible(peers_by_port, peer, by_port, ntohs(*iwcm_port_of(remote))) {
		if (peer->mapped_local_port == *iwcm_port_of(mapped_local) &&
		    iwcm_same_endpoint(&peer->mapped, remote)) {
			iwcm_adopt_address(remote, &peer->original);
			forget(peer);
			break;
		}
	}
	mutex_unlock(&peers_lock);
}

void iwcm_peers_forget(void)
{
	mutex_lock(&peers_lock);
	forget_old(0);
	mutex_unlock(&peers_lock);
}
