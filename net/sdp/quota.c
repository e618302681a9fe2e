// SPDX-License-Identifier: GPL-2.0
/*
 * Quotas: each user's share of the buffer memory, of the orphans and of a device's connections, and
 * the share of a memory cgroup's limit that SDP's buffers may use.
 *
 * A quarter of each limit is reserved for root. Any other user may have half of what all the others
 * have left of the rest, so a new user still finds room beside one that takes all it can.
 */
#include <cm_common/user.h>
#include <compat/socket.h>
#include <linux/hashtable.h>
#include <linux/memcontrol.h>
#include <linux/moduleparam.h>

#include "quota.h"

#define RAM_DIVISOR		8
/* A user with no more than this fraction of a limit is never over quota, whatever others use. */
#define FLOOR_DIVISOR		32
/* The fractions of a memory cgroup's limit at which memory is under pressure, and exhausted. */
#define MEMCG_PRESSURE_DIVISOR	8
#define MEMCG_EXHAUSTED_DIVISOR	2
/* This fraction of a device's QPs, CQs and PDs is left to its other consumers. */
#define DEVICE_RESERVE_DIVISOR	8
#define RECOUNT_INTERVAL	HZ
#define PRESSURE_AFTER_FAILURE	HZ
#define ALL_USERS		INVALID_UID

static unsigned long memory_limit_kb;
module_param(memory_limit_kb, ulong, 0644);
MODULE_PARM_DESC(memory_limit_kb, "for the buffers of all sockets; default: an eighth of RAM");

static unsigned int orphan_limit = 16384;
module_param(orphan_limit, uint, 0644);
MODULE_PARM_DESC(orphan_limit, "closed sockets that may wait for their peers; default: 16384");

/**
 * struct sdp_account - how much of one resource is in use
 * @node: in sdp_accounts, keyed by @resource and @uid
 * @ref: held by each struct sdp_quota, link and child account that points here
 * @resource: the address of one of the two module parameters, a device, or a memory cgroup
 * @uid: a user, or ALL_USERS
 * @parent: the account of ALL_USERS, or of the parent cgroup. Its use includes this account's.
 * @memcg: in a cgroup's account, the cgroup, with a reference; NULL in the topmost account
 * @used: the use, in KiB, orphans or connections
 * @failed_at: in a cgroup's account, when a buffer allocation last failed, in jiffies
 * @limit: in a device's account, how many connections the device has room for
 * @counted_at: in a device's account, when @limit was computed, in jiffies
 *
 * sdp_accounts_lock guards @node, and changes to @limit and @counted_at. @failed_at is a hint and
 * has no lock. The other fields are atomic or constant.
 */
struct sdp_account {
	struct hlist_node node;
	refcount_t ref;
	const void *resource;
	kuid_t uid;
	struct sdp_account *parent;
	struct mem_cgroup *memcg;
	atomic_long_t used;
	u64 failed_at;
	long limit;
	u64 counted_at;
};

static DEFINE_HASHTABLE(sdp_accounts, 8);
static DEFINE_MUTEX(sdp_accounts_lock);

void __init sdp_quota_set_defaults(void)
{
	if (!memory_limit_kb)
		memory_limit_kb = totalram_pages() / RAM_DIVISOR * (PAGE_SIZE / SZ_1K);
}

static void sdp_account_put(struct sdp_account *account)
{
	while (account && refcount_dec_and_mutex_lock(&account->ref, &sdp_accounts_lock)) {
		struct sdp_account *parent = account->parent;

		hash_del(&account->node);
		mutex_unlock(&sdp_accounts_lock);
		mem_cgroup_put(account->memcg);
		kfree(account);
		account = parent;
	}
}

/* Find or create an account. Consumes the caller's reference to @parent. NULL if out of memory. */
static struct sdp_account *sdp_account_get(const void *resource, kuid_t uid,
					   struct sdp_account *parent, struct mem_cgroup *memcg)
{
	unsigned long key = (unsigned long)resource + __kuid_val(uid);
	struct sdp_account *account;

	mutex_lock(&sdp_accounts_lock);
	hash_for_each_possible(sdp_accounts, account, node, key) {
		if (account->resource == resource && uid_eq(account->uid, uid)) {
			refcount_inc(&account->ref);
			goto out;
		}
	}
	account = kzalloc(sizeof(*account), GFP_KERNEL);
	if (!account)
		goto out;
	refcount_set(&account->ref, 1);
	account->resource = resource;
	account->uid = uid;
	account->parent = parent;
	account->memcg = cm_memcg_get(memcg);
	hash_add(sdp_accounts, &account->node, key);
	parent = NULL;
out:
	mutex_unlock(&sdp_accounts_lock);
	sdp_account_put(parent);
	return account;
}

static struct sdp_account *sdp_user_account_get(const void *resource, kuid_t uid)
{
	struct sdp_account *total = sdp_account_get(resource, ALL_USERS, NULL, NULL);

	return total ? sdp_account_get(resource, uid, total, NULL) : NULL;
}

/* Get the accounts of @memcg and all its ancestors, top down: any of them may have the limit. */
static struct sdp_account *sdp_cgroup_account_get(struct mem_cgroup *memcg)
{
	struct sdp_account *account = sdp_account_get(NULL, ALL_USERS, NULL, NULL);

	while (account && account->memcg != memcg) {
		struct mem_cgroup *next = memcg;

		while (parent_mem_cgroup(next) != account->memcg)
			next = parent_mem_cgroup(next);
		account = sdp_account_get(next, ALL_USERS, account, next);
	}
	return account;
}

static void sdp_account_add(struct sdp_account *account, long amount)
{
	for (; account; account = account->parent)
		atomic_long_add(amount, &account->used);
}

/* Returns how much more the user may have, if its current use were multiplied by @factor. */
static long sdp_account_headroom(const struct sdp_account *user, long limit, int factor)
{
	long own = atomic_long_read(&user->used);
	long others = atomic_long_read(&user->parent->used) - own;
	long reserve = limit / 4;

	if (uid_eq(user->uid, GLOBAL_ROOT_UID))
		return max(limit - others, reserve) - own * factor;
	return (limit - reserve - others) / 2 - own * factor;
}

/*
 * Is the user over its share? The floor is needed because other users can exceed theirs, with what
 * their existing sockets need to make progress.
 */
static bool sdp_account_over_share(const struct sdp_account *user, long limit, int factor)
{
	return atomic_long_read(&user->used) * factor > limit / FLOOR_DIVISOR &&
	       sdp_account_headroom(user, limit, factor) < 0;
}

/* The clients of root's listeners must not use up what root needs for its own connects. */
static long sdp_account_limit(const struct sdp_account *user, long limit, bool accepted)
{
	return accepted && uid_eq(user->uid, GLOBAL_ROOT_UID) ? limit - limit / 8 : limit;
}

/* Get the calling process's accounts. The caller must call sdp_quota_put(), even after an error. */
int sdp_quota_init(struct sdp_quota *quota, struct mem_cgroup *memcg)
{
	kuid_t uid = cm_accountable_user(current_cred(), current_euid());

	quota->memory = sdp_user_account_get(&memory_limit_kb, uid);
	quota->orphans = sdp_user_account_get(&orphan_limit, uid);
	quota->cgroup = sdp_cgroup_account_get(memcg);
	return quota->memory && quota->orphans && quota->cgroup ? 0 : -ENOBUFS;
}

kuid_t sdp_quota_uid(const struct sdp_quota *quota)
{
	return quota->memory->uid;
}

void sdp_quota_hold(const struct sdp_quota *quota)
{
	refcount_inc(&quota->memory->ref);
	refcount_inc(&quota->orphans->ref);
	refcount_inc(&quota->cgroup->ref);
}

/* May sleep. */
void sdp_quota_put(const struct sdp_quota *quota)
{
	sdp_account_put(quota->memory);
	sdp_account_put(quota->orphans);
	sdp_account_put(quota->cgroup);
}

void sdp_memory_charge(const struct sdp_quota *quota, long bytes)
{
	sdp_account_add(quota->memory, bytes / SZ_1K);
	sdp_account_add(quota->cgroup, bytes / SZ_1K);
}

void sdp_memory_note_failure(const struct sdp_quota *quota)
{
	WRITE_ONCE(quota->cgroup->failed_at, get_jiffies_64());
}

/*
 * The kernel cannot reclaim our buffers. If they filled a cgroup, its process would be OOM-killed
 * at the next page that it touched.
 */
static bool sdp_cgroup_over_limit(const struct sdp_account *cgroup, int factor)
{
	for (; cgroup->memcg; cgroup = cgroup->parent)
		if (atomic_long_read(&cgroup->used) / (PAGE_SIZE / SZ_1K) >
		    cm_memcg_limit(cgroup->memcg) / factor)
			return true;
	return false;
}

static long sdp_memory_limit(void)
{
	return min_t(unsigned long, READ_ONCE(memory_limit_kb), LONG_MAX / 2);
}

/*
 * Under pressure, a socket's queue may grow only while it is empty. So every socket makes progress,
 * and none hoards memory.
 */
bool sdp_memory_under_pressure(const struct sdp_quota *quota)
{
	u64 failed_at = READ_ONCE(quota->cgroup->failed_at);

	return (failed_at && get_jiffies_64() - failed_at < PRESSURE_AFTER_FAILURE) ||
	       sdp_account_over_share(quota->memory, sdp_memory_limit(), 2) ||
	       sdp_cgroup_over_limit(quota->cgroup, MEMCG_PRESSURE_DIVISOR);
}

/* While memory is exhausted, a socket gets no new connection. */
bool sdp_memory_exhausted(const struct sdp_quota *quota, bool accepted)
{
	long limit = sdp_account_limit(quota->memory, sdp_memory_limit(), accepted);

	return sdp_account_over_share(quota->memory, limit, 1) ||
	       sdp_cgroup_over_limit(quota->cgroup, MEMCG_EXHAUSTED_DIVISOR);
}

void sdp_orphans_charge(const struct sdp_quota *quota, int count)
{
	sdp_account_add(quota->orphans, count);
}

bool sdp_too_many_orphans(const struct sdp_quota *quota)
{
	return sdp_account_over_share(quota->orphans, min_t(u32, READ_ONCE(orphan_limit), INT_MAX),
				      1);
}

/*
 * Returns how many connections fit beside the device's other consumers, if each needs
 * @per_connection objects of @type.
 */
static long sdp_device_capacity(struct ib_device *device, enum rdma_restrack_type type,
				int device_max, int per_connection, long connections)
{
	long others = max((long)cm_restrack_count(device, type) - connections * per_connection, 0L);

	return (device_max - device_max / DEVICE_RESERVE_DIVISOR - others) / per_connection;
}

/*
 * Update the device's limit. Counting walks all its objects, so it is done once a second at most.
 */
static void sdp_device_recount(struct sdp_account *all, struct ib_device *device)
{
	const struct ib_device_attr *attrs = &device->attrs;
	long used = atomic_long_read(&all->used), qps, cqs, pds;
	u64 now = get_jiffies_64();

	if (all->counted_at && now - all->counted_at < RECOUNT_INTERVAL)
		return;
	qps = sdp_device_capacity(device, RDMA_RESTRACK_QP, attrs->max_qp, 1, used);
	cqs = sdp_device_capacity(device, RDMA_RESTRACK_CQ, attrs->max_cq, 2, used);
	pds = sdp_device_capacity(device, RDMA_RESTRACK_PD, attrs->max_pd, 1, used);
	WRITE_ONCE(all->limit, min3(qps, cqs, pds));
	all->counted_at = now;
}

/* Unlike the other two limits, this one is never exceeded: it has no floor, and applies to root. */
static bool sdp_connections_exhausted(const struct sdp_account *connections, bool accepted)
{
	long limit =
		sdp_account_limit(connections, READ_ONCE(connections->parent->limit), accepted);

	return sdp_account_headroom(connections, limit, 1) <= 0 ||
	       atomic_long_read(&connections->parent->used) >= limit;
}

/* Is the user over any of its shares through its own use, rather than that of others? */
bool sdp_quota_exceeded(const struct sdp_quota *quota, const struct sdp_account *connections)
{
	return sdp_too_many_orphans(quota) ||
	       sdp_account_over_share(quota->memory, sdp_memory_limit(), 1) ||
	       (sdp_connections_exhausted(connections, true) &&
		atomic_long_read(&connections->used) >
		max(READ_ONCE(connections->parent->limit) / FLOOR_DIVISOR, 1L));
}

/*
 * Charge one connection on @device, and return its account, or -EDQUOT if the user may have no
 * more. The caller must hold @device until it uncharges.
 */
struct sdp_account *sdp_connection_charge(const struct sdp_quota *quota, struct ib_device *device,
					  bool accepted)
{
	struct sdp_account *connections = sdp_user_account_get(device, quota->memory->uid);
	bool exhausted;

	if (!connections)
		return ERR_PTR(-ENOMEM);
	mutex_lock(&sdp_accounts_lock);
	sdp_device_recount(connections->parent, device);
	exhausted = sdp_connections_exhausted(connections, accepted);
	if (!exhausted)
		sdp_account_add(connections, 1);
	mutex_unlock(&sdp_accounts_lock);
	if (!exhausted)
		return connections;
	sdp_account_put(connections);
	return ERR_PTR(-EDQUOT);
}

/* @connections may be NULL. */
void sdp_connection_uncharge(struct sdp_account *connections)
{
	sdp_account_add(connections, -1);
	sdp_account_put(connections);
}
