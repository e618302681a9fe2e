/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The hash tables in which ids are looked up.
 *
 * All of these functions need process context with interrupts on. To change an id's
 * entries, the caller must hold ibcm_hash_lock() or the id's only reference. Each id that
 * is returned comes with a reference for the caller.
 */
#ifndef IB_CM_HASH_H
#define IB_CM_HASH_H

#include "peer.h"

struct ibcm_id;

/* The key of a passive id: who sent its request. Keys are hashed as bytes, so have no padding. */
struct ibcm_sender_key {
	struct ibcm_peer *peer;
	u32 comm_id;
	u32 is_sidr;
};

/* The key of a connection: the QP at its other end. It has no padding either. */
struct ibcm_remote_qp {
	union ib_gid gid;
	u64 ca_guid;
	u32 qpn;
	u32 known_by_lid;	/* packets carry no GRH that would confirm @gid; see stale.c */
};

int ibcm_hash_init(void);
void ibcm_hash_exit(void);

struct mutex *ibcm_hash_lock(const struct ibcm_id *id);
int ibcm_hash_add(struct ibcm_id *id);
int ibcm_hash_renew_comm_id(struct ibcm_id *id);
void ibcm_hash_remove(struct ibcm_id *id);

/* These two return NULL on success, an ERR_PTR(), or the live id that has the key already. */
struct ibcm_id *ibcm_hash_add_sender(struct ibcm_id *id);
struct ibcm_id *ibcm_hash_add_remote_qp(struct ibcm_id *id, struct ibcm_remote_qp qp);
void ibcm_hash_remove_remote_qp(struct ibcm_id *id);

struct ibcm_id *ibcm_hash_find(u32 comm_id);
struct ibcm_id *ibcm_hash_find_by_sender(const struct ibcm_peer_key *sender, u32 comm_id,
					 bool is_sidr);

/* Calls @visit for each id of @dev. @visit must not sleep, and may be called twice for an id. */
void ibcm_hash_walk_ids(struct ibcm_device *dev, void (*visit)(struct ibcm_id *id));

#endif /* IB_CM_HASH_H */
