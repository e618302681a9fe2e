// SPDX-License-Identifier: GPL-2.0
/* Journal entries for requests that were refused before they had an id. */
#include <rdma/ib_cache.h>
#include <rdma/rdma_cm_sdp.h>

#include "../transport/ip_header.h"
#include "journal.h"

/* Other services' private data has no header, and is none of an administrator's business. */
static bool read_header(const struct cm_refusal *refusal, struct rcm_ip_header *header)
{
	switch (refusal->service_id >> 16) {
	case RDMA_PS_SDP:
		return !rcm_sdp_hello_decode(refusal->private_data, header);
	case RDMA_PS_TCP:
	case RDMA_PS_UDP:
	case RDMA_PS_IB:
	case RDMA_PS_IPOIB:
		return !rcm_ip_header_decode(refusal->private_data, header) && header->ip_version;
	default:
		return false;
	}
}

static void portray_ends(const struct cm_refusal *refusal, struct rcm_portrait *who)
{
	struct rcm_ip_header header;

	if (!read_header(refusal, &header)) {
		who->local.ib.sib_family = AF_IB;
		who->local.ib.sib_sid = cpu_to_be64(refusal->service_id);
		who->local.ib.sib_sid_mask = cpu_to_be64(U64_MAX);
		if (refusal->gid)
			memcpy(&who->local.ib.sib_addr, &refusal->gid->gid, sizeof(union ib_gid));
		return;
	}
	who->port_space = refusal->service_id >> 16;
	rcm_addresses_from_header(&who->local, &who->peer, &header, refusal->service_id);
}

/* It belongs to @net, or else to the namespace of its interface, or else of its device. */
void rcm_note_refusal(struct net *net, const struct cm_refusal *refusal)
{
	struct rcm_failure what = rcm_failure_of(refusal->reason, 0, RDMA_CM_STEP_ACCEPT);
	struct rcm_portrait who = { .passive = true };
	struct net_device *ndev = NULL;

	portray_ends(refusal, &who);
	rcm_portray_port(&who, refusal->device, refusal->port_num, refusal->gid);

	rcu_read_lock();
	if (refusal->gid)
		ndev = rdma_read_gid_attr_ndev_rcu(refusal->gid);
	if (!IS_ERR_OR_NULL(ndev)) {
		net = net ?: dev_net(ndev);
		who.ifindex = ndev->ifindex;
	}
	net = maybe_get_net(net ?: read_pnet(&refusal->device->coredev.rdma_net));
	rcu_read_unlock();
	if (!net)
		return;
	rcm_journal_write(rcm_namespace(net), &what, &who);
	put_net(net);
}
