/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IW_CM_PORTMAP_H
#define IW_CM_PORTMAP_H

#include <linux/skbuff.h>

#include "id.h"

/* portmap.c: the addresses of ids. A mapper that fails leaves them unmapped. */
void iwcm_map(struct iwcm_id *id, bool active);
void iwcm_unmap(struct iwcm_id *id);
void iwcm_unmap_request(struct iwcm_id *listener, struct sockaddr_storage *local,
			struct sockaddr_storage *remote);
void iwcm_replay_mappings(void);
void iwcm_adopt_address(struct sockaddr_storage *address, const struct sockaddr_storage *answer);

/* portmap_peers.c: the addresses that remote clients had before their mapping. */
void iwcm_peer_announced(const struct sockaddr_storage *mapped_local,
			 const struct sockaddr_storage *mapped_remote,
			 const struct sockaddr_storage *remote);
void iwcm_peer_claim(const struct sockaddr_storage *mapped_local,
		     struct sockaddr_storage *remote);
void iwcm_peers_forget(void);

/* portmap_netlink.c: the conversation with the daemon. */
struct iwcm_address_pair {
	struct sockaddr_storage local;
	struct sockaddr_storage remote;
};

void iwcm_mapper_init(void);
void iwcm_mapper_exit(void);
bool iwcm_mapper_ready(struct ib_device *device);
int iwcm_mapper_ask(const struct iw_cm_id *id, bool active, struct iwcm_address_pair *mapped);
void iwcm_mapper_remove(const struct iw_cm_id *id);
int iwcm_mapper_replay(struct sk_buff **batch, const struct iw_cm_id *id);
void iwcm_mapper_replay_end(struct sk_buff *batch, u32 count);

/* The port is at the same place in both families. */
static inline __be16 *iwcm_port_of(const struct sockaddr_storage *address)
{
	return &((struct sockaddr_in *)address)->sin_port;
}

#endif /* IW_CM_PORTMAP_H */
