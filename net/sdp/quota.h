/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SDP_SHARE_H
#define SDP_SHARE_H

#include <linux/types.h>

struct ib_device;
struct mem_cgroup;
struct sdp_account;

/* Whose a socket's buffers and closed state count as. Constant; each holds a reference. */
struct sdp_payer {
	struct sdp_account *memory;
	struct sdp_account *orphans;
	struct sdp_account *cgroup;
};

void sdp_shares_init(void);
int sdp_payer_init(struct sdp_payer *payer, struct mem_cgroup *memcg);
kuid_t sdp_payer_user(const struct sdp_payer *payer);
void sdp_payer_hold(const struct sdp_payer *payer);
void sdp_payer_put(const struct sdp_payer *payer);

void sdp_memory_charge(const struct sdp_payer *payer, long bytes);
void sdp_memory_note_failure(const struct sdp_payer *payer);
bool sdp_memory_is_short(const struct sdp_payer *payer);
bool sdp_memory_is_spent(const struct sdp_payer *payer, bool accepted);

void sdp_orphans_charge(const struct sdp_payer *payer, int count);
bool sdp_orphans_are_too_many(const struct sdp_payer *payer);

struct sdp_account *sdp_connection_charge(const struct sdp_payer *payer, struct ib_device *device,
					  bool accepted);
void sdp_connection_uncharge(struct sdp_account *connections);
bool sdp_payer_has_too_much(const struct sdp_payer *payer, const struct sdp_account *connections);

#endif /* SDP_SHARE_H */
