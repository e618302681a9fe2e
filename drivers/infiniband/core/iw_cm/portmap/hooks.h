/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that iw_cm's core may use of the port mapper client. While no daemon runs, a connect
 * calls none of these functions.
 */
#ifndef IW_CM_PORTMAP_HOOKS_H
#define IW_CM_PORTMAP_HOOKS_H

#include <linux/compiler.h>
#include <linux/socket.h>
#include <linux/uidgid.h>
#include <rdma/iw_port_mapper_netlink.h>

struct iwcm_id;

/**
 * struct iwcm_pm_mapping - an address that a port mapper daemon has to know
 * @node: in the table for the next daemon
 * @local: what the consumer asked for
 * @mapped: what is on the wire
 * @role: what the address is for
 * @user: who has asked for it
 * @flags: IWPM_FLAGS_*
 * @ifindex: unless 0, the one interface on which a wildcard listener keeps its port
 * @roles_only: a daemon that knows no roles is told nothing of it
 * @pending: an id whose question is still open
 * @hidden: a stream service that iwpmd would confuse with an id
 *
 * The table's lock guards @node, @pending and @hidden. The rest is fixed while it is
 * listed and not pending.
 */
struct iwcm_pm_mapping {
	struct hlist_node node;
	const struct sockaddr_storage *local;
	const struct sockaddr_storage *mapped;
	enum iwpm_role role;
	kuid_t user;
	u32 flags;
	int ifindex;
	bool roles_only;
	bool pending;
	bool hidden;
};

enum iwcm_pm_daemon_state {
	IWCM_PM_DAEMON_UNKNOWN,		/* the next id has to register first */
	IWCM_PM_DAEMON_ABSENT,		/* nobody asks again until a daemon speaks up */
	IWCM_PM_DAEMON_READY,
};

/* Written in netlink.c, under iwcm_pm_daemon.lock. */
extern enum iwcm_pm_daemon_state iwcm_pm_daemon_state;

static inline bool iwcm_pm_daemon_is_absent(void)
{
	return READ_ONCE(iwcm_pm_daemon_state) == IWCM_PM_DAEMON_ABSENT;
}

int iwcm_pm_init(void);
void iwcm_pm_exit(void);

/* Called before the driver's listen or connect. It may change the id's mapped addresses. */
int iwcm_pm_map(struct iwcm_id *id, bool active);

/* Only for an id for which iwcm_has_mapping() is true. */
void iwcm_pm_unmap(struct iwcm_id *id);
void iwcm_pm_translate_request(struct iwcm_id *listener, struct sockaddr_storage *local,
			       struct sockaddr_storage *remote);

/* Only for an id that has pub.mapped set. */
void iwcm_pm_report_connect(struct iwcm_id *id, int status);

#endif /* IW_CM_PORTMAP_HOOKS_H */
