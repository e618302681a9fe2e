// SPDX-License-Identifier: GPL-2.0
/*
 * Per-user accounting of ids, multicast groups and unread events. The limits refuse only
 * operations that start something new, never those that finish or destroy something.
 */
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "user.h"

/* On RoCE each join walks all groups of its interface, under the RTNL lock. */
#define UCM_MAX_USER_GROUPS SZ_16K

int ucm_max_user_ids = SZ_1M;
int ucm_max_user_events = SZ_256K;

/* Indexed by uid. The mutex keeps a lookup from racing with the drop of the last reference. */
static DEFINE_XARRAY(ucm_users);
static DEFINE_MUTEX(ucm_users_lock);

static struct ucm_user *ucm_user_create(uid_t uid)
{
	struct ucm_user *user = kzalloc(sizeof(*user), GFP_KERNEL);

	if (!user || xa_insert(&ucm_users, uid, user, GFP_KERNEL)) {
		kfree(user);
		return NULL;
	}
	refcount_set(&user->ref, 1);
	user->uid = uid;
	return user;
}

/* Find or create the user, and take a reference. Returns NULL if there is no memory. */
struct ucm_user *ucm_user_get(kuid_t kuid)
{
	uid_t uid = from_kuid(&init_user_ns, kuid);
	struct ucm_user *user;

	mutex_lock(&ucm_users_lock);
	user = xa_load(&ucm_users, uid);
	if (user)
		refcount_inc(&user->ref);
	else
		user = ucm_user_create(uid);
	mutex_unlock(&ucm_users_lock);
	return user;
}

void ucm_user_put(struct ucm_user *user)
{
	if (!refcount_dec_and_mutex_lock(&user->ref, &ucm_users_lock))
		return;
	xa_erase(&ucm_users, user->uid);
	mutex_unlock(&ucm_users_lock);
	kfree(user);
}

bool ucm_user_may_add_event(struct ucm_user *user)
{
	return atomic_read(&user->events) < READ_ONCE(ucm_max_user_events);
}

/* A program that floods its own channel leaves half of the limit to the user's connections. */
bool ucm_user_may_write_event(struct ucm_user *user)
{
	return atomic_read(&user->events) < READ_ONCE(ucm_max_user_events) / 2;
}

/*
 * Requests are held beyond a backlog only while the user is within half of its limits, so that a
 * flooded listener leaves room for the user's other processes.
 */
bool ucm_user_may_hold_request(struct ucm_user *user)
{
	return atomic_read(&user->events) <= READ_ONCE(ucm_max_user_events) / 2 &&
	       atomic_read(&user->ids) <= READ_ONCE(ucm_max_user_ids) / 2;
}

/* On success, the new id holds a reference to @user until ucm_user_remove_id(). */
bool ucm_user_add_id(struct ucm_user *user)
{
	int count = atomic_read(&user->ids);

	do {
		if (count >= READ_ONCE(ucm_max_user_ids))
			return false;
	} while (!atomic_try_cmpxchg(&user->ids, &count, count + 1));
	refcount_inc(&user->ref);
	return true;
}

void ucm_user_remove_id(struct ucm_user *user)
{
	atomic_dec(&user->ids);
	ucm_user_put(user);
}

/* A multicast membership takes as much memory as an id, so it also counts as one. */
enum cm_reason ucm_user_add_group(struct ucm_user *user)
{
	if (!atomic_add_unless(&user->groups, 1, UCM_MAX_USER_GROUPS))
		return CM_REASON_TOO_MANY_GROUPS;
	if (ucm_user_add_id(user))
		return CM_REASON_NONE;
	atomic_dec(&user->groups);
	return CM_REASON_TOO_MANY_IDS;
}

void ucm_user_remove_group(struct ucm_user *user)
{
	atomic_dec(&user->groups);
	ucm_user_remove_id(user);
}
