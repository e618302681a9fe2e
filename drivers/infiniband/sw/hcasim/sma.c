// SPDX-License-Identifier: GPL-2.0
/* The subnet management agent of HCAs and switches. All under hcasim_lock. */

#include "hcasim.h"

#define CLIENT_REREGISTER	BIT(7)
#define PRODUCT_ID		0x51a1

#define NOTICE_GENERIC		0x80
#define NOTICE_URGENT		1
#define NOTICE_INFO		4
#define TRAP_LINK_CHANGE	128

static bool hcasim_smp_is_set(const struct ib_smp *smp)
{
	return smp->method == IB_MGMT_METHOD_SET;
}

static void hcasim_sma_event_if(struct hcasim_phys_port *phys, bool changed,
				enum ib_event_type type)
{
	if (changed && !hcasim_is_switch(phys->node))
		hcasim_port_event(hcasim_port_of_phys(phys), type);
}

/* Returns the port whose GUIDs and P_Keys apply to an SMP received @at: port 0 on a switch. */
static struct hcasim_phys_port *hcasim_sma_end_port(struct hcasim_phys_port *at)
{
	return hcasim_is_switch(at->node) ? at->node->phys_ports[0] : at;
}

static struct hcasim_phys_port *hcasim_sma_port_by_number(struct hcasim_phys_port *at, u32 num)
{
	if (num > at->node->port_count)
		return NULL;
	return num ? at->node->phys_ports[num] : hcasim_sma_end_port(at);
}

static u16 hcasim_sma_node_info(struct hcasim_phys_port *at, struct ib_smp *smp)
{
	struct ib_node_info info = {
		.base_version = IB_MGMT_BASE_VERSION,
		.class_version = 1,
		.node_type = at->node->type,
		.num_ports = at->node->port_count,
		.sys_guid = at->node->guid,
		.node_guid = at->node->guid,
		.port_guid = hcasim_sma_end_port(at)->guids[0],
		.partition_cap = cpu_to_be16(HCASIM_PKEYS),
		.device_id = cpu_to_be16(PRODUCT_ID),
		.local_port_num = at->num,
	};

	if (hcasim_smp_is_set(smp))
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	memcpy(smp->data, &info, sizeof(info));
	return 0;
}

static u16 hcasim_sma_node_description(struct hcasim_phys_port *at, struct ib_smp *smp)
{
	if (hcasim_smp_is_set(smp))
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	memcpy(smp->data, at->node->description, sizeof(at->node->description));
	return 0;
}

static bool hcasim_sma_state_is_allowed(const struct hcasim_phys_port *phys, u8 state,
					u8 phys_state)
{
	if (phys_state > IB_PORT_PHYS_STATE_DISABLED)
		return false;
	if (state == IB_PORT_ARMED || state == IB_PORT_ACTIVE)
		return phys->state == state - 1;
	return state == IB_PORT_NOP || state == IB_PORT_DOWN;
}

static void hcasim_sma_set_state(struct hcasim_phys_port *phys, u8 state, u8 phys_state)
{
	/* A switch's port 0 has no link. */
	if (!phys->num)
		return;
	if (phys_state)
		phys->disabled = phys_state == IB_PORT_PHYS_STATE_DISABLED;
	if (state == IB_PORT_DOWN || phys_state) {
		hcasim_link_down(phys);
		hcasim_link_train(phys);
	} else if (state != IB_PORT_NOP) {
		hcasim_phys_port_set_state(phys, state);
	}
}

static u8 hcasim_sm_sl(const struct ib_port_info *info)
{
	return info->neighbormtu_mastersmsl & 0xf;
}

static u16 hcasim_sma_set_port_info(struct hcasim_phys_port *phys, const struct ib_port_info *new)
{
	u8 phys_state = new->portphysstate_linkdown >> 4;
	u8 state = new->linkspeed_portstate & 0xf;
	u8 mtu = new->neighbormtu_mastersmsl >> 4;
	struct ib_port_info *info = &phys->info;
	struct ib_port_info old = *info;

	if (!hcasim_sma_state_is_allowed(phys, state, phys_state) || mtu > hcasim_mtu_cap(phys) ||
	    be16_to_cpu(new->lid) >= HCASIM_MULTICAST_LID ||
	    be16_to_cpu(new->sm_lid) >= HCASIM_MULTICAST_LID)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;

	info->mkey = new->mkey;
	info->gid_prefix = new->gid_prefix;
	info->lid = new->lid;
	info->sm_lid = new->sm_lid;
	info->mkey_lease_period = new->mkey_lease_period;
	info->mkeyprot_resv_lmc = new->mkeyprot_resv_lmc;
	info->neighbormtu_mastersmsl = (mtu ?: old.neighbormtu_mastersmsl >> 4) << 4 |
				       hcasim_sm_sl(new);
	info->vl_high_limit = new->vl_high_limit;
	info->vlstallcnt_hoqlife = new->vlstallcnt_hoqlife;
	info->clientrereg_resv_subnetto = new->clientrereg_resv_subnetto & ~CLIENT_REREGISTER;
	info->localphyerrors_overrunerrors = new->localphyerrors_overrunerrors;

	hcasim_sma_event_if(phys, info->gid_prefix != old.gid_prefix, IB_EVENT_GID_CHANGE);
	hcasim_sma_event_if(phys, info->lid != old.lid ||
			    (info->mkeyprot_resv_lmc ^ old.mkeyprot_resv_lmc) & 7,
			    IB_EVENT_LID_CHANGE);
	hcasim_sma_event_if(phys,
			    info->sm_lid != old.sm_lid || hcasim_sm_sl(info) != hcasim_sm_sl(&old),
			    IB_EVENT_SM_CHANGE);
	hcasim_sma_event_if(phys, new->clientrereg_resv_subnetto & CLIENT_REREGISTER,
			    IB_EVENT_CLIENT_REREGISTER);
	hcasim_sma_set_state(phys, state, phys_state);
	return 0;
}

static u16 hcasim_sma_port_info(struct hcasim_phys_port *at, struct ib_smp *smp)
{
	/* The top bit only says that the SM knows about extended link speeds. */
	struct hcasim_phys_port *phys =
		hcasim_sma_port_by_number(at, be32_to_cpu(smp->attr_mod) & ~BIT(31));
	struct ib_port_info info;
	u16 status = 0;

	if (!phys)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	if (hcasim_smp_is_set(smp)) {
		memcpy(&info, smp->data, sizeof(info));
		status = hcasim_sma_set_port_info(phys, &info);
	}
	info = phys->info;
	info.local_port_num = at->num;
	info.linkspeed_portstate |= phys->state;
	info.portphysstate_linkdown |= hcasim_port_phys_state(phys) << 4;
	memcpy(smp->data, &info, sizeof(info));
	return status;
}

/* Handles a Get or Set of a table. Returns true if the table has changed. */
static bool hcasim_sma_get_or_set_table(struct ib_smp *smp, void *table, size_t size)
{
	bool changed = hcasim_smp_is_set(smp) && memcmp(table, smp->data, size);

	if (changed)
		memcpy(table, smp->data, size);
	memcpy(smp->data, table, size);
	return changed;
}

static u16 hcasim_sma_pkey_table(struct hcasim_phys_port *phys, struct ib_smp *smp)
{
	if (smp->attr_mod)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	hcasim_sma_event_if(phys,
			    hcasim_sma_get_or_set_table(smp, phys->pkeys, sizeof(phys->pkeys)),
			    IB_EVENT_PKEY_CHANGE);
	return 0;
}

static u16 hcasim_sma_guid_info(struct hcasim_phys_port *phys, struct ib_smp *smp)
{
	if (smp->attr_mod)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	/* The first GUID is the port's own, and cannot be set. */
	memcpy(smp->data, phys->guids, sizeof(phys->guids[0]));
	hcasim_sma_event_if(phys,
			    hcasim_sma_get_or_set_table(smp, phys->guids, sizeof(phys->guids)),
			    IB_EVENT_GID_CHANGE);
	return 0;
}

/* The table is only stored for the SM to read back, because there is a single data VL. */
static u16 hcasim_sma_sl_to_vl_table(struct hcasim_phys_port *at, struct ib_smp *smp)
{
	struct hcasim_phys_port *phys =
		hcasim_sma_port_by_number(at, be32_to_cpu(smp->attr_mod) & 0xff);

	if (!phys)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;
	hcasim_sma_get_or_set_table(smp, phys->sl_to_vl, sizeof(phys->sl_to_vl));
	return 0;
}

static u16 hcasim_sma_attribute(struct hcasim_phys_port *at, struct ib_smp *smp)
{
	if (smp->class_version != 1)
		return IB_MGMT_MAD_STATUS_BAD_VERSION;
	if (!hcasim_smp_is_set(smp))
		memset(smp->data, 0, sizeof(smp->data));

	switch (smp->attr_id) {
	case IB_SMP_ATTR_NODE_INFO:
		return hcasim_sma_node_info(at, smp);
	case IB_SMP_ATTR_NODE_DESC:
		return hcasim_sma_node_description(at, smp);
	case IB_SMP_ATTR_PORT_INFO:
		return hcasim_sma_port_info(at, smp);
	case IB_SMP_ATTR_PKEY_TABLE:
		return hcasim_sma_pkey_table(hcasim_sma_end_port(at), smp);
	case IB_SMP_ATTR_GUID_INFO:
		return hcasim_sma_guid_info(hcasim_sma_end_port(at), smp);
	case IB_SMP_ATTR_SL_TO_VL_TABLE:
		return hcasim_sma_sl_to_vl_table(at, smp);
	}
	if (hcasim_is_switch(at->node))
		return hcasim_switch_attribute(to_hcasim_switch(at->node), smp);
	return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
}

/* Turns an SMP that was received @at into its response. The result is that of process_mad. */
int hcasim_sma(struct hcasim_phys_port *at, struct ib_smp *smp)
{
	if (smp->method == IB_MGMT_METHOD_TRAP_REPRESS)
		return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_CONSUMED;
	/* Pass these on, because they are for an SM that runs on this port. */
	if ((smp->method != IB_MGMT_METHOD_GET && !hcasim_smp_is_set(smp)) ||
	    smp->attr_id == IB_SMP_ATTR_SM_INFO)
		return IB_MAD_RESULT_SUCCESS;

	smp->status = cpu_to_be16(hcasim_sma_attribute(at, smp));
	smp->method = IB_MGMT_METHOD_GET_RESP;
	if (smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		smp->status |= IB_SMP_DIRECTION;
	return IB_MAD_RESULT_SUCCESS | IB_MAD_RESULT_REPLY;
}

/* A trap is sent only once. An SM that misses it finds the change in its next sweep. */
static void hcasim_send_trap(struct hcasim_phys_port *from, struct ib_mad_notice_attr *notice)
{
	static u64 last_tid;
	struct ib_smp smp = {
		.base_version = IB_MGMT_BASE_VERSION,
		.mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED,
		.class_version = 1,
		.method = IB_MGMT_METHOD_TRAP,
		.tid = cpu_to_be64(++last_tid),
		.attr_id = IB_SMP_ATTR_NOTICE,
	};

	if (!from->info.sm_lid)
		return;
	notice->prod_type_lsb = cpu_to_be16(from->node->type);
	notice->issuer_lid = from->info.lid;
	memcpy(smp.data, notice, min(sizeof(*notice), sizeof(smp.data)));
	hcasim_ib_send_smp(from, be16_to_cpu(from->info.sm_lid), &smp);
}

void hcasim_trap_link(struct hcasim_switch *sw)
{
	struct ib_mad_notice_attr notice = {
		.generic_type = NOTICE_GENERIC | NOTICE_URGENT,
		.trap_num = cpu_to_be16(TRAP_LINK_CHANGE),
	};

	put_unaligned_be16(hcasim_lid(&sw->phys_ports[0]), notice.details.raw_data.details);
	hcasim_send_trap(&sw->phys_ports[0], &notice);
}

void hcasim_trap_capabilities(struct hcasim_phys_port *phys)
{
	struct ib_mad_notice_attr notice = {
		.generic_type = NOTICE_GENERIC | NOTICE_INFO,
		.trap_num = IB_NOTICE_TRAP_CAP_MASK_CHG,
		.details.ntc_144.lid = phys->info.lid,
		.details.ntc_144.new_cap_mask = phys->info.cap_mask,
	};

	hcasim_send_trap(phys, &notice);
}
