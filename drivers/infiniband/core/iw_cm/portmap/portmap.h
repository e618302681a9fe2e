/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IW_CM_PORTMAP_H
#define IW_CM_PORTMAP_H

#include <linux/skbuff.h>

#include "../id.h"

/* portmap.c: the addresses of ids. A mapper that fails leaves them unmapped. */
int iwcm_map(struct iwcm_id *id, bool active);
void iwcm_unmap(struct iwcm_id *id);
void iwcm_unmap_request(struct iwcm_id *listener, struct sockaddr_storage *local,
			struct sockaddr_storage *remote);
void iwcm_report_connect(struct iwcm_id *id, int status);
void iwcm_report_outcome(const struct sockaddr_storage *asked,
			 const struct sockaddr_storage *mapped, int status);
int iwcm_publish(struct iwcm_mapping *mapping);
void iwcm_withdraw(struct iwcm_mapping *mapping);
void iwcm_choose_query_port(struct sockaddr_storage *local);
void iwcm_remove_query_entry(const struct iwcm_mapping *query);
void iwcm_replay_mappings(bool again);
bool iwcm_same_endpoint(const struct sockaddr_storage *a, const struct sockaddr_storage *b);
void iwcm_adopt_address(struct sockaddr_storage *address, const struct sockaddr_storage *answer);

/* portmap_stream.c */
int iwcm_queries_init(void);
void iwcm_queries_exit(void);

/* portmap_peers.c: the addresses that remote clients had before their mapping. */
void iwcm_peer_announced(const struct sockaddr_storage *mapped_local,
			 const struct sockaddr_storage *mapped_remote,
			 const struct sockaddr_storage *remote);
void iwcm_peer_claim(const struct sockaddr_storage *mapped_local,
		     struct sockaddr_storage *remote);
void iwcm_peers_forget(void);

/* portmap_queue.c: the questions that await the daemon's answer. */
#define IWCM_MAPPER_TIMEOUT	(10 * HZ)

struct iwcm_address_pair {
	struct sockaddr_storage local;
	struct sockaddr_storage remote;
};

/**
 * struct iwcm_question - a request to the daemon
 * @user: set by the sender: whose turn it takes
 * @patience: likewise: in jiffies, for how long the host in question may be silent
 * @wake: likewise; called once, under the queue's lock, when @status is final
 * @request: its place in the queue, until then
 * @generation: of the daemon that it was sent to; 0 if it was not sent
 * @status: -EINTR at first; then 0, -ECONNREFUSED (the peer's mapper denies),
 *	-EHOSTUNREACH (it is silent), -ETIMEDOUT (ours is), -ENOTCONN (the daemon has
 *	gone) or -EREMOTEIO
 * @answer: if @status is 0
 *
 * The queue's lock guards it from when it is posted until it is retracted.
 */
struct iwcm_question {
	kuid_t user;
	unsigned long patience;
	void (*wake)(struct iwcm_question *question);
	struct iwcm_request *request;
	u32 generation;
	int status;
	struct iwcm_address_pair answer;
};

int iwcm_questions_init(void);
void iwcm_questions_exit(void);
int iwcm_question_post(struct iwcm_question *question, struct sk_buff *skb,
		       const struct sockaddr_storage *remote);
int iwcm_question_retract(struct iwcm_question *question);
void iwcm_questions_hear(u32 sequence, int op, int status, const struct iwcm_address_pair *answer);
void iwcm_questions_abort(void);

/* portmap_netlink.c: the conversation with the daemon. */
void iwcm_mapper_init(void);
void iwcm_mapper_exit(void);
bool iwcm_mapper_ready(struct ib_device *device, u32 flags);
u32 iwcm_mapper_generation(void);
bool iwcm_mapper_knows_flags(void);
bool iwcm_mapper_knows_roles(void);
int iwcm_mapper_ask(const struct iwcm_mapping *mapping, const struct sockaddr_storage *remote,
		    struct iwcm_address_pair *mapped, u32 *generation);
int iwcm_mapper_post(const struct iwcm_mapping *mapping, const struct sockaddr_storage *remote,
		     struct iwcm_question *question);
int iwcm_mapper_send_question(struct sk_buff *skb);
void iwcm_mapper_catch_up(void);
void iwcm_mapper_announce(const struct iwcm_mapping *mapping);
void iwcm_mapper_remove(const struct iwcm_mapping *mapping);
int iwcm_mapper_replay(struct sk_buff **batch, const struct iwcm_mapping *mapping);
void iwcm_mapper_replay_end(struct sk_buff *batch, u32 count);

/* The port is at the same place in both families. */
static inline __be16 *iwcm_port_of(const struct sockaddr_storage *address)
{
	return &((struct sockaddr_in *)address)->sin_port;
}

#endif /* IW_CM_PORTMAP_H */
