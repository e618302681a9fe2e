/* SPDX-License-Identifier: GPL-2.0 */
/* The per-user and per-cgroup limits of quota.c. */
#ifndef SDP_SHARE_H
#define SDP_SHARE_H

#include <linux/types.h>

struct ib_device;
struct mem_cgroup;
struct sdp_account;

/*
 * The accounts that a socket's buffers, and the socket itself once it is an orphan, are charged to.
 * The fields are constant, and each holds a reference.
 */
struct sdp_quota {
	struct sdp_account *memory;
	struct sdp_account *orphans;
	struct sdp_account *cgroup;
};

void sdp_quota_set_defaults(void);
int sdp_quota_init(struct sdp_quota *quota, struct mem_cgroup *memcg);
kuid_t sdp_quota_uid(const struct sdp_quota *quota);
void sdp_quota_hold(const struct sdp_quota *quota);
void sdp_quota_put(const struct sdp_quota *quota);

void sdp_memory_charge(const struct sdp_quota *quota, long bytes);
void sdp_memory_note_failure(const struct sdp_quota *quota);
bool sdp_memory_under_pressure(const struct sdp_quota *quota);
bool sdp_memory_exhausted(const struct sdp_quota *quota, bool accepted);

void sdp_orphans_charge(const struct sdp_quota *quota, int count);
bool sdp_too_many_orphans(const struct sdp_quota *quota);

struct sdp_account *sdp_connection_charge(const struct sdp_quota *quota, struct ib_device *device,
					  bool accepted);
void sdp_connection_uncharge(struct sdp_account *connections);
bool sdp_quota_exceeded(const struct sdp_quota *quota, const struct sdp_account *connections);

#endif /* SDP_SHARE_H */
