// SPDX-License-Identifier: GPL-2.0
/* What an HCA's quirks do to the MADs that QP 1 receives, and to their completions. */

#include <linux/if_vlan.h>
#include <linux/ip.h>
#include <linux/random.h>
#include <rdma/ib_sa.h>

#include "hcasim.h"

/* The offset of the hop limit in a PathRecord. */
#define HOP_LIMIT_OFFSET	47

void hcasim_quirks_set(struct hcasim_hca *hca, const struct hcasim_quirks *quirks)
{
	lockdep_assert_held(&hcasim_lock);
	if (!quirks->id_map_ms)
		hcasim_id_map_clear(&hca->id_map);
	hca->quirks = *quirks;
}

/*
 * Puts random values in every field that the completion's flags and the link layer leave
 * undefined.
 */
static void hcasim_quirks_add_junk(const struct hcasim_packet *pkt, struct ib_wc *wc, u8 *grh)
{
	if (!(wc->wc_flags & IB_WC_WITH_NETWORK_HDR_TYPE))
		wc->network_hdr_type = get_random_u8();
	if (!(wc->wc_flags & IB_WC_WITH_SMAC))
		get_random_bytes(wc->smac, sizeof(wc->smac));
	if (!(wc->wc_flags & IB_WC_WITH_VLAN))
		wc->vlan_id = get_random_u16() & VLAN_VID_MASK;
	if (pkt->network != RDMA_NETWORK_IB) {
		wc->sl = get_random_u8() & 7;
		wc->dlid_path_bits = get_random_u8();
	}
	if (!pkt->global) {
		get_random_bytes(grh, sizeof(struct ib_grh));
	} else if (pkt->network == RDMA_NETWORK_IPV4) {
		get_random_bytes(grh, sizeof(struct ib_grh) - sizeof(struct iphdr));
		/*
		 * The worst case: the unused bytes look like the IPv6 header of an earlier
		 * packet.
		 */
		grh[0] = 6 << 4;
		grh[offsetof(struct ib_grh, next_hdr)] = IPPROTO_UDP;
	}
}

/* @grh is the room for a GRH at the start of the receive buffer. */
void hcasim_quirks_completion(const struct hcasim_quirks *quirks, const struct hcasim_packet *pkt,
			      struct ib_wc *wc, u8 *grh)
{
	if (quirks->byte_len == HCASIM_LEN_NO_GRH)
		wc->byte_len = pkt->length;
	/* ib_core drops a MAD whose length is less than a GRH's. */
	if (quirks->byte_len == HCASIM_LEN_ARBITRARY)
		wc->byte_len = sizeof(struct ib_grh) + get_random_u8();
	if (quirks->no_network_type)
		wc->wc_flags &= ~IB_WC_WITH_NETWORK_HDR_TYPE;
	if (quirks->no_smac)
		wc->wc_flags &= ~IB_WC_WITH_SMAC;
	if (quirks->no_src_qp)
		wc->src_qp = 0;
	if (quirks->always_vlan && pkt->network != RDMA_NETWORK_IB)
		wc->wc_flags |= IB_WC_WITH_VLAN;
	if (quirks->junk)
		hcasim_quirks_add_junk(pkt, wc, grh);
}

/*
 * A path uses a GRH only if its record has a hop limit. OpenSM does not know virtual ports
 * and sets none, so set one here.
 */
void hcasim_quirks_path_record(const struct hcasim_quirks *quirks, struct ib_mad *mad)
{
	u8 *hop_limit = &((struct ib_sa_mad *)mad)->data[HOP_LIMIT_OFFSET];

	if (quirks->grh_required && mad->mad_hdr.mgmt_class == IB_MGMT_CLASS_SUBN_ADM &&
	    mad->mad_hdr.method == IB_MGMT_METHOD_GET_RESP &&
	    be16_to_cpu(mad->mad_hdr.attr_id) == IB_SA_ATTR_PATH_REC && !*hop_limit)
		*hop_limit = 1;
}
