/* SPDX-License-Identifier: GPL-2.0 */
/* Per-user accounting. */
#ifndef CM_COMMON_USER_H
#define CM_COMMON_USER_H

#include <linux/cred.h>
#include <linux/user_namespace.h>

/*
 * The user whose limits a process counts against. Subordinate uids count as the owner of their
 * user namespace, who could otherwise multiply every limit by thousands.
 */
static inline kuid_t cm_accountable_user(const struct cred *cred, kuid_t uid)
{
	struct user_namespace *ns;

	for (ns = cred->user_ns; ns != &init_user_ns; ns = ns->parent)
		if (!uid_eq(ns->owner, GLOBAL_ROOT_UID))
			uid = ns->owner;
	return uid;
}

#endif /* CM_COMMON_USER_H */
