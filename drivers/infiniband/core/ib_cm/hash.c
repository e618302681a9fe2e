// SPDX-License-Identifier: GPL-2.0
/*
 * The three ways to find an id. The tables hold no references. An id stays in
 * them until it is freed, or until a successor finds it finished and takes its
 * key, so a change of state never has to touch a table.
 */
#include <linux/hash.h>
#include <linux/random.h>
#include <linux/rhashtable.h>

#include "hash.h"

#define LOCK_BITS 10

static struct rhashtable comm_ids, origins, remote_qps;

/* Ids share these, since each needs one just twice in its life. Never take two. */
static struct mutex locks[1 << LOCK_BITS];

struct mutex *ibcm_index_lock(const struct ibcm_id *id)
{
	return &locks[hash_ptr(id, LOCK_BITS)];
}

static const struct rhashtable_params comm_id_params = {
	.head_offset = offsetof(struct ibcm_id, by_comm_id),
	.key_offset = offsetof(struct ibcm_id, pub.local_id),
	.key_len = sizeof(__be32),
	.automatic_shrinking = true,
};

static const struct rhashtable_params origin_params = {
	.head_offset = offsetof(struct ibcm_id, by_origin),
	.key_offset = offsetof(struct ibcm_id, origin),
	.key_len = sizeof(struct ibcm_origin),
	.automatic_shrinking = true,
};

static const struct rhashtable_params remote_qp_params = {
	.head_offset = offsetof(struct ibcm_id, by_remote_qp),
	.key_offset = offsetof(struct ibcm_id, remote_qp),
	.key_len = sizeof(struct ibcm_remote_qp),
	.automatic_shrinking = true,
};

int __init ibcm_index_init(void)
{
	int ret, i;

	for (i = 0; i < ARRAY_SIZE(locks); i++)
		mutex_init(&locks[i]);
	ret = rhashtable_init(&comm_ids, &comm_id_params);
	if (ret)
		return ret;
	ret = rhashtable_init(&origins, &origin_params);
	if (ret)
		goto undo_comm_ids;
	ret = rhashtable_init(&remote_qps, &remote_qp_params);
	if (!ret)
		return 0;

	rhashtable_destroy(&origins);
undo_comm_ids:
	rhashtable_destroy(&comm_ids);
	return ret;
}

void ibcm_index_exit(void)
{
	rhashtable_destroy(&remote_qps);
	rhashtable_destroy(&origins);
	rhashtable_destroy(&comm_ids);
}

/* Give the id a communication id that nobody can guess. Zero means none. */
int ibcm_index_add(struct ibcm_id *id)
{
	int ret;

	do {
		WRITE_ONCE(id->pub.local_id, cpu_to_be32(get_random_u32() ?: 1));
		ret = rhashtable_lookup_insert_fast(&comm_ids, &id->by_comm_id, comm_id_params);
	} while (ret == -EEXIST);
	return ret;
}

void ibcm_index_remove(struct ibcm_id *id)
{
	rhashtable_remove_fast(&comm_ids, &id->by_comm_id, comm_id_params);
	if (id->in_origins)
		rhashtable_remove_fast(&origins, &id->by_origin, origin_params);
	id->in_origins = false;
	ibcm_release_remote_qp(id);
}

/* For a second attempt on one id: no message of the first may reach it. */
int ibcm_index_renew(struct ibcm_id *id)
{
	ibcm_index_remove(id);
	return ibcm_index_add(id);
}

static __always_inline struct ibcm_id *claim(struct rhashtable *table, struct ibcm_id *id,
					     const struct rhashtable_params params)
{
	struct ibcm_id *rival;

	rcu_read_lock();
	for (;;) {
		rival = rhashtable_lookup_get_insert_fast(table, (void *)id + params.head_offset,
							  params);
		if (IS_ERR_OR_NULL(rival))
			break;
		/* An orphan may still await its DREP, but it has no QP that could be stale. */
		if (!ibcm_state_finished(READ_ONCE(rival->pub.state)) &&
		    !READ_ONCE(rival->orphan) && kref_get_unless_zero(&rival->ref))
			break;
		rhashtable_remove_fast(table, (void *)rival + params.head_offset, params);
	}
	rcu_read_unlock();
	return rival;
}

struct ibcm_id *ibcm_claim_origin(struct ibcm_id *id)
{
	struct ibcm_id *rival = claim(&origins, id, origin_params);

	id->in_origins = !rival;
	return rival;
}

void ibcm_release_remote_qp(struct ibcm_id *id)
{
	if (id->in_remote_qps)
		rhashtable_remove_fast(&remote_qps, &id->by_remote_qp, remote_qp_params);
	id->in_remote_qps = false;
}

struct ibcm_id *ibcm_claim_remote_qp(struct ibcm_id *id, struct ibcm_remote_qp qp)
{
	struct ibcm_id *rival;

	ibcm_release_remote_qp(id);
	id->remote_qp = qp;
	rival = claim(&remote_qps, id, remote_qp_params);
	id->in_remote_qps = !rival;
	return rival;
}

static __always_inline struct ibcm_id *find(struct rhashtable *table, const void *key,
					    const struct rhashtable_params params)
{
	struct ibcm_id *id;

	rcu_read_lock();
	id = rhashtable_lookup(table, key, params);
	if (id && !kref_get_unless_zero(&id->ref))
		id = NULL;
	rcu_read_unlock();
	return id;
}

struct ibcm_id *ibcm_find(u32 comm_id)
{
	__be32 key = cpu_to_be32(comm_id);

	return find(&comm_ids, &key, comm_id_params);
}

struct ibcm_id *ibcm_find_by_origin(const struct ibcm_peer_key *sender, u32 comm_id,
				    bool is_sidr)
{
	struct ibcm_origin key = { ibcm_peer_find(sender), comm_id, is_sidr };
	struct ibcm_id *id;

	if (!key.peer)
		return NULL;
	id = find(&origins, &key, origin_params);
	ibcm_peer_put(key.peer);
	return id;
}

void ibcm_visit_ids(struct ibcm_device *dev, void (*visit)(struct ibcm_id *id))
{
	struct rhashtable_iter walk;
	struct ibcm_id *id;

	rhashtable_walk_enter(&comm_ids, &walk);
	rhashtable_walk_start(&walk);
	while ((id = rhashtable_walk_next(&walk))) {
		/* An error means that the table was resized and the walk starts over. */
		if (!IS_ERR(id) && id->dev == dev && kref_get_unless_zero(&id->ref)) {
			visit(id);
			ibcm_id_put(id);
		}
	}
	rhashtable_walk_stop(&walk);
	rhashtable_walk_exit(&walk);
}
