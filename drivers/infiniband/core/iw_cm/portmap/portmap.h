/* SPDX-License-Identifier: GPL-2.0 */
/* The private types and functions of portmap/. The core uses only hooks.h. */
#ifndef IW_CM_PORTMAP_H
#define IW_CM_PORTMAP_H

#include <linux/skbuff.h>

#include "../address.h"
#include "../core.h"
#include "hooks.h"

/* mapping.c */
void iwcm_pm_notify_outcome(const struct sockaddr_storage *asked,
			    const struct sockaddr_storage *mapped, int status);
int iwcm_pm_add_service(struct iwcm_pm_mapping *mapping);
void iwcm_pm_remove_mapping(struct iwcm_pm_mapping *mapping);
void iwcm_pm_choose_query_port(struct sockaddr_storage *local);
void iwcm_pm_remove_query_entry(const struct iwcm_pm_mapping *query);
void iwcm_pm_replay_mappings(bool force);
void iwcm_pm_apply_address(struct sockaddr_storage *address, const struct sockaddr_storage *reply);

/* service.c */
int iwcm_pm_service_init(void);
void iwcm_pm_service_exit(void);

/* remote_info.c */
void iwcm_pm_remote_add(const struct sockaddr_storage *mapped_local,
			const struct sockaddr_storage *mapped_remote,
			const struct sockaddr_storage *remote);
void iwcm_pm_remote_translate(const struct sockaddr_storage *mapped_local,
			      struct sockaddr_storage *remote);
void iwcm_pm_remote_flush(void);

/* queue.c */
#define IWCM_PM_TIMEOUT	(10 * HZ)

struct iwcm_address_pair {
	struct sockaddr_storage local;
	struct sockaddr_storage remote;
};

/**
 * struct iwcm_pm_request - a request to the daemon, as its sender sees it
 * @user: the user whose share of the queue it takes; set by the sender
 * @timeout: how long the remote host may be silent, in jiffies; set by the sender
 * @complete: called once, under the queue's lock, when @status is final; set by the sender
 * @entry: the request's entry in the queue, until then
 * @generation: the generation of the daemon that it was sent to, or 0 if it was not sent
 * @status: -EINTR until the request is complete. Then 0, -ECONNREFUSED (the peer's mapper denied
 *	it), -EHOSTUNREACH (the peer's mapper is silent), -ETIMEDOUT (the local daemon is silent),
 *	-ENOTCONN (the local daemon has exited) or -EREMOTEIO (any other error from the daemon).
 * @reply: the mapped addresses, if @status is 0
 *
 * iwcm_pm_queue_lock guards the fields from iwcm_pm_request_submit() to iwcm_pm_request_finish().
 */
struct iwcm_pm_request {
	kuid_t user;
	unsigned long timeout;
	void (*complete)(struct iwcm_pm_request *request);
	struct iwcm_pm_entry *entry;
	u32 generation;
	int status;
	struct iwcm_address_pair reply;
};

int iwcm_pm_queue_init(void);
void iwcm_pm_queue_exit(void);
int iwcm_pm_request_submit(struct iwcm_pm_request *request, struct sk_buff *skb,
			   const struct sockaddr_storage *remote);
int iwcm_pm_request_finish(struct iwcm_pm_request *request);
void iwcm_pm_queue_handle_reply(u32 sequence, int op, int status,
				const struct iwcm_address_pair *reply);
void iwcm_pm_queue_daemon_lost(void);

/* netlink.c */
void iwcm_pm_netlink_init(void);
void iwcm_pm_netlink_exit(void);
bool iwcm_pm_daemon_ready(struct ib_device *device, u32 flags);
u32 iwcm_pm_daemon_generation(void);
bool iwcm_pm_daemon_has_flags(void);
bool iwcm_pm_daemon_has_roles(void);
int iwcm_pm_map_sync(const struct iwcm_pm_mapping *mapping, const struct sockaddr_storage *remote,
		     struct iwcm_address_pair *mapped, u32 *generation);
int iwcm_pm_map_async(const struct iwcm_pm_mapping *mapping, const struct sockaddr_storage *remote,
		      struct iwcm_pm_request *request);
int iwcm_pm_send_request(struct sk_buff *skb);
void iwcm_pm_throttle(void);
void iwcm_pm_send_mapinfo(const struct iwcm_pm_mapping *mapping);
void iwcm_pm_send_remove(const struct iwcm_pm_mapping *mapping);
int iwcm_pm_batch_add(struct sk_buff **batch, const struct iwcm_pm_mapping *mapping);
void iwcm_pm_batch_finish(struct sk_buff *batch, u32 count);

#endif /* IW_CM_PORTMAP_H */
