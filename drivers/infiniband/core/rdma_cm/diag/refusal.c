// SPDX-License-Identifier: GPL-2.0
/* Journal entries for requests that were refused before they had an id. */
#include <rdma/ib_cache.h>

#include "../transport/ip_header.h"
#include "journal.h"

/* A service outside our port spaces has no such header, and its private data is never shown. */
static bool rcm_refusal_ip_header(const struct cm_refusal *refusal, struct rcm_ip_header *header)
{
	const struct rcm_port_space *ps = rcm_port_space(refusal->service_id >> 16);

	return ps->number && !rcm_ip_header_decode(ps->ip_header, refusal->private_data, header) &&
	       header->ip_version;
}

static void rcm_refusal_addresses(const struct cm_refusal *refusal, struct rcm_id_info *id_info)
{
	struct rcm_ip_header header;

	if (!rcm_refusal_ip_header(refusal, &header)) {
		id_info->local.ib.sib_family = AF_IB;
		id_info->local.ib.sib_sid = cpu_to_be64(refusal->service_id);
		id_info->local.ib.sib_sid_mask = cpu_to_be64(U64_MAX);
		if (refusal->gid)
			memcpy(&id_info->local.ib.sib_addr, &refusal->gid->gid,
			       sizeof(union ib_gid));
		return;
	}
	id_info->port_space = refusal->service_id >> 16;
	rcm_addresses_from_header(&id_info->local, &id_info->peer, &header, refusal->service_id);
}

/* It belongs to @net, or else to the namespace of its interface, or else of its device. */
void rcm_journal_refusal(struct net *net, const struct cm_refusal *refusal)
{
	struct rcm_failure failure = rcm_make_failure(refusal->reason, 0, RDMA_CM_STEP_ACCEPT);
	struct rcm_id_info id_info = { .passive = true };
	struct net_device *ndev = NULL;

	rcm_refusal_addresses(refusal, &id_info);
	rcm_id_info_set_port(&id_info, refusal->device, refusal->port_num, refusal->gid);

	rcu_read_lock();
	if (refusal->gid)
		ndev = rdma_read_gid_attr_ndev_rcu(refusal->gid);
	if (!IS_ERR_OR_NULL(ndev)) {
		net = net ?: dev_net(ndev);
		id_info.ifindex = ndev->ifindex;
	}
	net = maybe_get_net(net ?: read_pnet(&refusal->device->coredev.rdma_net));
	rcu_read_unlock();
	if (!net)
		return;
	rcm_journal_write(rcm_namespace(net), &failure, &id_info);
	put_net(net);
}
