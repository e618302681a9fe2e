// SPDX-License-Identifier: GPL-2.0
/*
 * The number of ids by state, device and owner. It is kept as the ids change, so that reading it
 * takes no longer with many ids than with few.
 *
 * An id is in a group from its first state after IDLE until it is destroyed. During that time it
 * holds its namespace, its device and its owner, so a group needs no references of its own.
 */
#include <linux/hash.h>

#include "diag.h"

#define BUCKET_BITS 10

/**
 * struct rcm_id_group - the ids that have the same namespace, device and owner
 * @node: in @bucket; under its lock
 * @bucket: constant
 * @number: constant; its place in the bucket, higher than that of any older group there
 * @net: constant
 * @ibdev: constant; NULL for ids that have no device
 * @owner: constant. The name is not part of the key, because a task can change its name.
 * @ids: the number of members; under the bucket's lock
 * @by_state: atomic
 */
struct rcm_id_group {
	struct hlist_node node;
	struct rcm_group_bucket *bucket;
	u64 number;
	const struct net *net;
	const struct ib_device *ibdev;
	struct rcm_owner owner;
	unsigned int ids;
	atomic_t by_state[RCM_STATES];
};

/* The lock guards the rest. It nests inside an id's spinlock, and interrupts are off. */
struct rcm_group_bucket {
	spinlock_t lock;	/* see above */
	struct hlist_head groups;	/* the newest first */
	u64 last_number;
};

static struct rcm_group_bucket buckets[1 << BUCKET_BITS];

void __init rcm_id_counts_init(void)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(buckets); i++)
		spin_lock_init(&buckets[i].lock);
}

static struct rcm_id_group *rcm_group_find(struct rcm_group_bucket *bucket, const struct net *net,
					   const struct ib_device *ibdev, struct rcm_owner owner)
{
	struct rcm_id_group *group;

	hlist_for_each_entry(group, &bucket->groups, node)
		if (group->owner.task == owner.task && group->owner.module == owner.module &&
		    group->ibdev == ibdev && group->net == net)
			return group;
	return NULL;
}

static struct rcm_id_group *rcm_group_create(struct rcm_group_bucket *bucket, const struct net *net,
					     const struct ib_device *ibdev, struct rcm_owner owner)
{
	struct rcm_id_group *group = kzalloc(sizeof(*group), GFP_ATOMIC | __GFP_NOWARN);

	if (!group)
		return NULL;
	group->bucket = bucket;
	group->number = ++bucket->last_number;
	group->net = net;
	group->ibdev = ibdev;
	group->owner = owner;
	hlist_add_head(&group->node, &bucket->groups);
	return group;
}

/* A count must not fail a connection. Without memory, the id goes uncounted in this state. */
static void rcm_group_join(struct rcm_id *id, const struct ib_device *ibdev)
{
	struct rcm_owner owner = rcm_owner_of(id);
	const struct net *net = rcm_net(id);
	unsigned long key = (unsigned long)owner.task + (unsigned long)owner.module +
			    (unsigned long)ibdev + (unsigned long)net;
	struct rcm_group_bucket *bucket = &buckets[hash_long(key, BUCKET_BITS)];

	spin_lock(&bucket->lock);
	id->group = rcm_group_find(bucket, net, ibdev, owner) ?:
		    rcm_group_create(bucket, net, ibdev, owner);
	if (id->group)
		id->group->ids++;
	spin_unlock(&bucket->lock);
}

static void rcm_group_leave(struct rcm_id *id)
{
	struct rcm_id_group *group = id->group;
	bool empty;

	id->group = NULL;
	spin_lock(&group->bucket->lock);
	empty = !--group->ids;
	if (empty)
		hlist_del(&group->node);
	spin_unlock(&group->bucket->lock);
	if (empty)
		kfree(group);
}

/*
 * Called under the id's spinlock, before its state changes to @next. An id that gets a device
 * changes its state right afterwards, so this is also where it moves to that device's group.
 */
void rcm_count_state(struct rcm_id *id, enum rcm_state next)
{
	const struct ib_device *ibdev = rcm_ibdev(id);

	if (id->group) {
		atomic_dec(&id->group->by_state[id->state]);
		if (next == RCM_DESTROYED || id->group->ibdev != ibdev)
			rcm_group_leave(id);
	}
	/* A wildcard listener counts once, and not again for each device. */
	if (!id->group && next != RCM_DESTROYED && !id->parent)
		rcm_group_join(id, ibdev);
	if (id->group)
		atomic_inc(&id->group->by_state[next]);
}

static void rcm_group_copy(const struct rcm_id_group *group, struct rcm_id_counts *counts)
{
	size_t state;

	memset(counts, 0, sizeof(*counts));
	rcm_owner_name(group->owner, counts->owner);
	if (group->ibdev)
		strscpy(counts->device, group->ibdev->name, sizeof(counts->device));
	for (state = 0; state < RCM_STATES; state++)
		counts->by_state[state] = atomic_read(&group->by_state[state]);
}

static bool rcm_bucket_read_next(struct rcm_group_bucket *bucket, const struct net *net,
				 u64 *number, struct rcm_id_counts *counts)
{
	struct rcm_id_group *group;

	if (hlist_empty(&bucket->groups))
		return false;
	spin_lock_irq(&bucket->lock);
	hlist_for_each_entry(group, &bucket->groups, node) {
		if (group->net == net && (!*number || group->number < *number)) {
			*number = group->number;
			rcm_group_copy(group, counts);
			break;
		}
	}
	spin_unlock_irq(&bucket->lock);
	return group;
}

/*
 * Copy the counts of the next group of @net, and move @cursor past it. Returns false at the end.
 * A group that exists throughout a walk is returned once. Needs process context.
 */
bool rcm_id_counts_next(const struct net *net, struct rcm_id_counts_cursor *cursor,
			struct rcm_id_counts *counts)
{
	for (; cursor->bucket < ARRAY_SIZE(buckets); cursor->bucket++) {
		if (rcm_bucket_read_next(&buckets[cursor->bucket], net, &cursor->number, counts))
			return true;
		cursor->number = 0;
	}
	return false;
}
