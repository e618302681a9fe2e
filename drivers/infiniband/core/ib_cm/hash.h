/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IB_CM_HASH_H
#define IB_CM_HASH_H

#include "id.h"

/*
 * All of these need process context with interrupts on. Those that change an
 * id's entries need its index lock, or the only reference. Each id that is
 * returned comes with a reference.
 */
int ibcm_index_init(void);
void ibcm_index_exit(void);

struct mutex *ibcm_index_lock(const struct ibcm_id *id);
int ibcm_index_add(struct ibcm_id *id);
int ibcm_index_renew(struct ibcm_id *id);
void ibcm_index_remove(struct ibcm_id *id);

/* NULL on success; else an error, or the unfinished id that has the key. */
struct ibcm_id *ibcm_claim_origin(struct ibcm_id *id);
struct ibcm_id *ibcm_claim_remote_qp(struct ibcm_id *id, struct ibcm_remote_qp qp);
void ibcm_release_remote_qp(struct ibcm_id *id);

struct ibcm_id *ibcm_find(u32 comm_id);
struct ibcm_id *ibcm_find_by_origin(const struct ibcm_peer_key *sender, u32 comm_id,
				    bool is_sidr);

/* @visit must not sleep, and may see an id twice. */
void ibcm_visit_ids(struct ibcm_device *dev, void (*visit)(struct ibcm_id *id));

#endif /* IB_CM_HASH_H */
