// SPDX-License-Identifier: GPL-2.0
/*
 * Ordering of events for connections that have both ends on this host.
 *
 * MPA allows the accepting end to send only after it has received. Some consumers, such as the SRP
 * target, nevertheless send as soon as they see ESTABLISHED. siw lets them, and then fails the
 * connecting end if those bytes have already arrived when it reads the MPA Reply. With no wire in
 * between, the scheduler would decide that race. So the accepting end's events are held back until
 * the driver has reported the result of the connect.
 *
 * The other direction has a race too. siw sends its Reply before it attaches the socket to the QP,
 * and does not notice data that arrives in between. So the connecting end's events are held back
 * until the driver's accept has returned.
 */
#include <linux/hash.h>

#include "address.h"
#include "core.h"

#define BUCKET_BITS 8

/*
 * The ids whose connect is in progress, hashed by their mapped local port. A bucket's lock is never
 * nested with an id's lock.
 */
static struct iwcm_connect_bucket {
	spinlock_t lock;	/* guards @ids, and the same_host fields of each */
	struct hlist_head ids;
} iwcm_connect_buckets[BIT(BUCKET_BITS)];

void __init iwcm_same_host_init(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(iwcm_connect_buckets); i++)
		spin_lock_init(&iwcm_connect_buckets[i].lock);
}

static struct iwcm_connect_bucket *
iwcm_same_host_bucket(const struct sockaddr_storage *connecting_end)
{
	return &iwcm_connect_buckets[hash_32(ntohs(*iwcm_addr_port(connecting_end)), BUCKET_BITS)];
}

/*
 * Add @id to the table, before the driver's connect. Its mapped addresses, which are the key, do
 * not change until the connect has its result.
 */
void iwcm_same_host_connecting(struct iwcm_id *id)
{
	struct iwcm_connect_bucket *bucket = iwcm_same_host_bucket(&id->pub.m_local_addr);

	spin_lock_irq(&bucket->lock);
	hlist_add_head(&id->same_host.node, &bucket->ids);
	spin_unlock_irq(&bucket->lock);
}

static void iwcm_same_host_resume(struct iwcm_id *id, bool may_sleep)
{
	iwcm_resume_events(id, may_sleep);
	iwcm_id_put(id);
}

/*
 * If the connecting end is on this host, keep @child's event queue paused until that end has its
 * result. Called before the driver's accept, with the queue already paused. Returns NULL, or the
 * connecting end, whose queue is paused until iwcm_same_host_accept_done().
 */
struct iwcm_id *iwcm_same_host_accepting(struct iwcm_id *child)
{
	struct iwcm_connect_bucket *bucket = iwcm_same_host_bucket(&child->pub.m_remote_addr);
	struct iwcm_id *id;

	kref_get(&child->ref);
	iwcm_pause_events(child);

	spin_lock_irq(&bucket->lock);
	hlist_for_each_entry(id, &bucket->ids, same_host.node) {
		if (!id->same_host.child &&
		    iwcm_addr_equal(&id->pub.m_local_addr, &child->pub.m_remote_addr) &&
		    iwcm_addr_equal(&id->pub.m_remote_addr, &child->pub.m_local_addr)) {
			id->same_host.child = child;
			kref_get(&id->ref);
			break;
		}
	}
	spin_unlock_irq(&bucket->lock);
	if (id)
		iwcm_pause_events(id);
	else
		iwcm_same_host_resume(child, false);
	return id;
}

void iwcm_same_host_accept_done(struct iwcm_id *connecting)
{
	iwcm_same_host_resume(connecting, true);
}

/*
 * Remove @id from the table, if it is there, and resume the events of its accepting end. Called in
 * any context, before the step that ends the connect.
 */
void iwcm_same_host_connect_done(struct iwcm_id *id, bool may_sleep)
{
	struct iwcm_id *child = NULL;
	struct iwcm_connect_bucket *bucket;
	unsigned long flags;

	if (hlist_unhashed_lockless(&id->same_host.node))
		return;
	bucket = iwcm_same_host_bucket(&id->pub.m_local_addr);
	spin_lock_irqsave(&bucket->lock, flags);
	hlist_del_init(&id->same_host.node);
	swap(child, id->same_host.child);
	spin_unlock_irqrestore(&bucket->lock, flags);
	if (child)
		iwcm_same_host_resume(child, may_sleep);
}
