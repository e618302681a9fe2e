/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_HASH_H
#define IB_CM_HASH_H

#include "id.h"

/*
 * All of these need process context with interrupts on. Those that change an
 * id's entries need its index lock, or the only reference. Each id that is
 * returned comes with a reference.
 */
int ibcm_hash_init(void);
void ibcm_hash_exit(void);

struct mutex *ibcm_hash_lock(const struct ibcm_id *id);
int ibcm_hash_add(struct ibcm_id *id);
int ibcm_hash_renew_comm_id(struct ibcm_id *id);
void ibcm_hash_remove(struct ibcm_id *id);

/* NULL on success; else an error, or the unfinished id that has the key. */
struct ibcm_id *ibcm_hash_add_sender(struct ibcm_id *id);
struct ibcm_id *ibcm_hash_add_remote_qp(struct ibcm_id *id, struct ibcm_remote_qp qp);
void ibcm_hash_remove_remote_qp(struct ibcm_id *id);

struct ibcm_id *ibcm_hash_find(u32 comm_id);
struct ibcm_id *ibcm_hash_find_by_sender(const struct ibcm_peer_key *sender, u32 comm_id,
					 bool is_sidr);

/* @visit must not sleep, and may see an id twice. */
void ibcm_hash_for_each_id(struct ibcm_device *dev, void (*visit)(struct ibcm_id *id));

#endif /* IB_CM_HASH_H */
