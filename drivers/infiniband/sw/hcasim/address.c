// SPDX-License-Identifier: GPL-2.0
/* Address handles. As in hardware, one names its source GID only by index. */

#include "verbs.h"

bool hcasim_av_is_valid(struct ib_device *ibdev, const struct rdma_ah_attr *av)
{
	bool global = rdma_ah_get_ah_flags(av) & IB_AH_GRH;
	struct hcasim_port *port;

	if (!rdma_is_port_valid(ibdev, rdma_ah_get_port_num(av)) || rdma_ah_get_sl(av) > 15)
		return false;
	port = to_port(ibdev, rdma_ah_get_port_num(av));
	if (hcasim_is_roce(port))
		return av->type == RDMA_AH_ATTR_TYPE_ROCE && global &&
		       av->grh.sgid_index < port->roce_gids;
	return av->type == RDMA_AH_ATTR_TYPE_IB && (!global || av->grh.sgid_index < HCASIM_GUIDS);
}

void hcasim_av_copy(struct rdma_ah_attr *to, const struct rdma_ah_attr *from)
{
	*to = *from;
	to->grh.sgid_attr = NULL;
}

static int hcasim_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
			    struct ib_udata *udata)
{
	if (!hcasim_av_is_valid(ibah->device, init->ah_attr))
		return -EINVAL;
	hcasim_av_copy(&to_ah(ibah)->av, init->ah_attr);
	return 0;
}

static int hcasim_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *av)
{
	*av = to_ah(ibah)->av;
	return 0;
}

static int hcasim_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}

const struct ib_device_ops hcasim_address_ops = {
	.create_ah = hcasim_create_ah,
	.create_user_ah = hcasim_create_ah,
	.destroy_ah = hcasim_destroy_ah,
	.query_ah = hcasim_query_ah,
	INIT_RDMA_OBJ_SIZE(ib_ah, hcasim_ah, ibah),
};
