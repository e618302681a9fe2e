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
 * struct iwcm_pm_mapping - an address that the port mapper daemon has to know
 * @node: in the table of mappings, which is replayed to each new daemon
 * @local: the address that the consumer asked for
 * @mapped: the address on the wire
 * @role: whether the address is a listener's, a connection's or a stream service's
 * @user: the user who created the mapping
 * @flags: IWPM_FLAGS_*
 * @ifindex: if not 0, the only interface on which a wildcard listener has its port
 * @roles_only: do not tell a daemon without roles (iwpmd) about this mapping
 * @pending: the daemon has not answered the id's request yet
 * @hidden: a stream service that is withheld from iwpmd, which would confuse it with an id
 *
 * iwcm_pm_mappings_lock guards @node, @pending and @hidden. The other fields are constant while the
 * mapping is in the table and not pending.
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
	IWCM_PM_DAEMON_UNKNOWN,		/* the next user first probes for a daemon, with REG_PID */
	IWCM_PM_DAEMON_ABSENT,		/* no request is sent until a daemon sends us a message */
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
