/* SPDX-License-Identifier: GPL-2.0 */
/* How rdma_cm, which has the netlink family, learns what to tell the port mapper. */
#ifndef IW_CM_OUTCOME_H
#define IW_CM_OUTCOME_H

#include <linux/notifier.h>
#include <linux/socket.h>

/**
 * struct iw_cm_outcome - the end of a connect about which a port mapper was asked
 * @asked: the consumer's destination
 * @mapped: where the connection went
 * @status: 0 or a negative errno
 */
struct iw_cm_outcome {
	const struct sockaddr_storage *asked;
	const struct sockaddr_storage *mapped;
	int status;
};

/* @watcher gets a struct iw_cm_outcome as its data, and must not sleep. */
void iw_cm_watch_outcomes(struct notifier_block *watcher);
void iw_cm_unwatch_outcomes(struct notifier_block *watcher);

#endif /* IW_CM_OUTCOME_H */
