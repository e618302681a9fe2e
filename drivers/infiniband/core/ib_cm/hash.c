// SPDX-License-Identifier: GPL-2.0
/*
 * The three hash tables in which ids are looked up: by local communication id, by the
 * sender of the request, and by the remote QP.
 *
 * The tables hold no references. An id stays in them until it is freed, or until a new id
 * with the same key finds that it has finished and replaces it. So a change of state never
 * has to touch a table.
 */
#include <linux/hash.h>
#include <linux/random.h>
#include <linux/rhashtable.h>

#include "hash.h"
#include "id.h"
#include "negotiate.h"
#include "peer.h"
#include "state.h"

#define LOCK_BITS 10

static struct rhashtable ibcm_comm_id_table, ibcm_sender_table, ibcm_remote_qp_table;

/*
 * Ids share these mutexes, because an id needs one only about twice in its life. Never hold
 * two of them at once.
 */
static struct mutex ibcm_hash_locks[1 << LOCK_BITS];

struct mutex *ibcm_hash_lock(const struct ibcm_id *id)
{
	return &ibcm_hash_locks[hash_ptr(id, LOCK_BITS)];
}

static const struct rhashtable_params comm_id_params = {
	.head_offset = offsetof(struct ibcm_id, by_comm_id),
	.key_offset = offsetof(struct ibcm_id, pub.local_id),
	.key_len = sizeof(__be32),
	.automatic_shrinking = true,
};

static const struct rhashtable_params sender_params = {
	.head_offset = offsetof(struct ibcm_id, by_sender),
	.key_offset = offsetof(struct ibcm_id, sender_key),
	.key_len = sizeof(struct ibcm_sender_key),
	.automatic_shrinking = true,
};

static const struct rhashtable_params remote_qp_params = {
	.head_offset = offsetof(struct ibcm_id, by_remote_qp),
	.key_offset = offsetof(struct ibcm_id, remote_qp),
	.key_len = sizeof(struct ibcm_remote_qp),
	.automatic_shrinking = true,
};

int __init ibcm_hash_init(void)
{
	int ret, i;

	for (i = 0; i < ARRAY_SIZE(ibcm_hash_locks); i++)
		mutex_init(&ibcm_hash_locks[i]);
	ret = rhashtable_init(&ibcm_comm_id_table, &comm_id_params);
	if (ret)
		return ret;
	ret = rhashtable_init(&ibcm_sender_table, &sender_params);
	if (ret)
		goto undo_comm_ids;
	ret = rhashtable_init(&ibcm_remote_qp_table, &remote_qp_params);
	if (!ret)
		return 0;

	rhashtable_destroy(&ibcm_sender_table);
undo_comm_ids:
	rhashtable_destroy(&ibcm_comm_id_table);
	return ret;
}

void ibcm_hash_exit(void)
{
	rhashtable_destroy(&ibcm_remote_qp_table);
	rhashtable_destroy(&ibcm_sender_table);
	rhashtable_destroy(&ibcm_comm_id_table);
}

/* Hashes the id under a new, unpredictable communication id. That is never 0, which means none. */
int ibcm_hash_add(struct ibcm_id *id)
{
	int ret;

	do {
		WRITE_ONCE(id->pub.local_id, cpu_to_be32(get_random_u32() ?: 1));
		ret = rhashtable_lookup_insert_fast(&ibcm_comm_id_table, &id->by_comm_id,
						    comm_id_params);
	} while (ret == -EEXIST);
	return ret;
}

void ibcm_hash_remove(struct ibcm_id *id)
{
	rhashtable_remove_fast(&ibcm_comm_id_table, &id->by_comm_id, comm_id_params);
	if (id->hashed_by_sender)
		rhashtable_remove_fast(&ibcm_sender_table, &id->by_sender, sender_params);
	id->hashed_by_sender = false;
	ibcm_hash_remove_remote_qp(id);
}

/* Gives a reused id a new communication id, so that no message of its last attempt reaches it. */
int ibcm_hash_renew_comm_id(struct ibcm_id *id)
{
	ibcm_hash_remove(id);
	return ibcm_hash_add(id);
}

/* An orphan may still await its DREP, but it has no QP that could be stale. */
static bool ibcm_hash_is_replaceable(const struct rhashtable *table, struct ibcm_id *id)
{
	/*
	 * A step posts its REJ or DREP before it changes the state, and the peer may offer its QP
	 * again at once. ibcm_drep_may_be_overtaken() takes the id's lock, and so waits for that
	 * step. The state must be read after it.
	 */
	if (table == &ibcm_remote_qp_table && ibcm_drep_may_be_overtaken(id))
		return true;
	return ibcm_state_is_finished(READ_ONCE(id->pub.state)) || READ_ONCE(id->orphan);
}

/*
 * Inserts @id, replacing any finished id with the same key. Returns NULL, an ERR_PTR(), or
 * the live id that has the key, with a reference.
 */
static __always_inline struct ibcm_id *
ibcm_hash_insert_unique(struct rhashtable *table, struct ibcm_id *id,
			const struct rhashtable_params params)
{
	struct ibcm_id *existing;

	rcu_read_lock();
	for (;;) {
		existing = rhashtable_lookup_get_insert_fast(table, (void *)id + params.head_offset,
							     params);
		if (IS_ERR_OR_NULL(existing))
			break;
		if (!ibcm_hash_is_replaceable(table, existing) &&
		    kref_get_unless_zero(&existing->ref))
			break;
		rhashtable_remove_fast(table, (void *)existing + params.head_offset, params);
	}
	rcu_read_unlock();
	return existing;
}

struct ibcm_id *ibcm_hash_add_sender(struct ibcm_id *id)
{
	struct ibcm_id *existing = ibcm_hash_insert_unique(&ibcm_sender_table, id, sender_params);

	id->hashed_by_sender = !existing;
	return existing;
}

void ibcm_hash_remove_remote_qp(struct ibcm_id *id)
{
	if (id->hashed_by_remote_qp)
		rhashtable_remove_fast(&ibcm_remote_qp_table, &id->by_remote_qp, remote_qp_params);
	id->hashed_by_remote_qp = false;
}

struct ibcm_id *ibcm_hash_add_remote_qp(struct ibcm_id *id, struct ibcm_remote_qp qp)
{
	struct ibcm_id *existing;

	ibcm_hash_remove_remote_qp(id);
	id->remote_qp = qp;
	existing = ibcm_hash_insert_unique(&ibcm_remote_qp_table, id, remote_qp_params);
	id->hashed_by_remote_qp = !existing;
	return existing;
}

static __always_inline struct ibcm_id *ibcm_hash_lookup(struct rhashtable *table, const void *key,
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

struct ibcm_id *ibcm_hash_find(u32 comm_id)
{
	__be32 key = cpu_to_be32(comm_id);

	return ibcm_hash_lookup(&ibcm_comm_id_table, &key, comm_id_params);
}

struct ibcm_id *ibcm_hash_find_by_sender(const struct ibcm_peer_key *sender, u32 comm_id,
					 bool is_sidr)
{
	struct ibcm_sender_key key = { ibcm_peer_find(sender), comm_id, is_sidr };
	struct ibcm_id *id;

	if (!key.peer)
		return NULL;
	id = ibcm_hash_lookup(&ibcm_sender_table, &key, sender_params);
	ibcm_peer_put(key.peer);
	return id;
}

void ibcm_hash_walk_ids(struct ibcm_device *dev, void (*visit)(struct ibcm_id *id))
{
	struct rhashtable_iter walk;
	struct ibcm_id *id;

	rhashtable_walk_enter(&ibcm_comm_id_table, &walk);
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
