// SPDX-License-Identifier: GPL-2.0
/* Cables, and the state of the ports that they join. All under hcasim_lock. */

#include <linux/jhash.h>

#include "hcasim.h"

#define DEFAULT_PREFIX		0xfe80000000000000ULL
/*
 * A locally administered GUID. It must not begin with 0x02, because ib_srpt uses a GUID as
 * a service id, and service ids that begin with 0x02 are reserved.
 */
#define LOCAL_GUID		0x0600000000000000ULL

#define WIDTH_1X_OR_4X		(IB_WIDTH_1X | IB_WIDTH_4X)
#define ONE_DATA_VL		1
/* 4.096 us * 2^18 is a second, which an emulated guest may need. */
#define RESPONSE_TIME		18

/* The GUID is derived from the name, so the SM recognises a node that is created again. */
void hcasim_node_init(struct hcasim_node *node, u8 type, const char *name)
{
	node->type = type;
	strscpy(node->name, name, sizeof(node->name));
	strscpy(node->description, name, sizeof(node->description));
	node->guid = cpu_to_be64(LOCAL_GUID | (u64)type << 40 |
				 (u64)jhash(name, strlen(name), 0) << 8);
}

/* Resets a port to its power-on state. The link must be down. */
void hcasim_phys_port_reset(struct hcasim_phys_port *phys)
{
	bool is_switch = hcasim_is_switch(phys->node);
	enum ib_mtu mtu = hcasim_mtu_cap(phys);

	phys->state = IB_PORT_DOWN;
	phys->disabled = false;
	phys->info = (struct ib_port_info) {
		.gid_prefix = cpu_to_be64(DEFAULT_PREFIX),
		.cap_mask = cpu_to_be32(IB_PORT_TRAP_SUP | IB_PORT_SYS_IMAGE_GUID_SUP |
					IB_PORT_SL_MAP_SUP |
					(is_switch ? 0 : IB_PORT_CLIENT_REG_SUP |
							 IB_PORT_CAP_MASK_NOTICE_SUP)),
		.link_width_enabled = WIDTH_1X_OR_4X,
		.link_width_supported = WIDTH_1X_OR_4X,
		.link_width_active = IB_WIDTH_4X,
		.linkspeed_portstate = IB_SPEED_SDR << 4,
		.portphysstate_linkdown = IB_PORT_PHYS_STATE_POLLING,
		.linkspeedactive_enabled = IB_SPEED_SDR << 4 | IB_SPEED_SDR,
		.neighbormtu_mastersmsl = mtu << 4,
		.vlcap_inittype = ONE_DATA_VL << 4,
		.inittypereply_mtucap = mtu,
		.operationalvl_pei_peo_fpi_fpo = ONE_DATA_VL << 4,
		.guid_cap = HCASIM_GUIDS,
		.resv_resptimevalue = RESPONSE_TIME,
	};
	memset(phys->pkeys, 0, sizeof(phys->pkeys));
	memset(phys->guids, 0, sizeof(phys->guids));
	memset(phys->sl_to_vl, 0, sizeof(phys->sl_to_vl));
	phys->pkeys[0] = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	phys->guids[0] = cpu_to_be64(be64_to_cpu(phys->node->guid) + (is_switch ? 0 : phys->num));
}

void hcasim_phys_port_set_state(struct hcasim_phys_port *phys, enum ib_port_state state)
{
	enum ib_port_state old = phys->state;

	WRITE_ONCE(phys->state, state);
	if (state == old)
		return;
	if (!hcasim_is_switch(phys->node)) {
		if (state == IB_PORT_ACTIVE)
			hcasim_port_event(hcasim_port_of_phys(phys), IB_EVENT_PORT_ACTIVE);
		else if (old == IB_PORT_ACTIVE)
			hcasim_port_event(hcasim_port_of_phys(phys), IB_EVENT_PORT_ERR);
	} else if (state == IB_PORT_DOWN || old == IB_PORT_DOWN) {
		to_hcasim_switch(phys->node)->port_changed = true;
		hcasim_trap_link(to_hcasim_switch(phys->node));
	}
}

u8 hcasim_port_phys_state(const struct hcasim_phys_port *phys)
{
	if (phys->disabled)
		return IB_PORT_PHYS_STATE_DISABLED;
	return phys->state == IB_PORT_DOWN ? IB_PORT_PHYS_STATE_POLLING :
					     IB_PORT_PHYS_STATE_LINK_UP;
}

/* A port keeps its LID and its tables while its link is down. */
void hcasim_link_down(struct hcasim_phys_port *phys)
{
	hcasim_phys_port_set_state(phys, IB_PORT_DOWN);
	if (phys->peer)
		hcasim_phys_port_set_state(phys->peer, IB_PORT_DOWN);
}

static bool hcasim_link_can_train(const struct hcasim_phys_port *phys)
{
	return phys && phys->node->powered && !phys->disabled && phys->state == IB_PORT_DOWN;
}

/* Brings the link to INIT, as far as it gets without an SM, if both ports are ready. */
void hcasim_link_train(struct hcasim_phys_port *phys)
{
	if (!hcasim_link_can_train(phys) || !hcasim_link_can_train(phys->peer))
		return;
	hcasim_phys_port_set_state(phys, IB_PORT_INIT);
	hcasim_phys_port_set_state(phys->peer, IB_PORT_INIT);
}

/* @phys belongs to an HCA or to another switch. */
int hcasim_cable_plug(struct hcasim_phys_port *phys, const char *switch_name, unsigned int port_num)
{
	struct hcasim_switch *sw = hcasim_switch_find(switch_name);

	if (!sw)
		return -ENODEV;
	if (port_num > sw->node.port_count)
		return -ERANGE;
	if (phys->node == &sw->node)
		return -EINVAL;
	if (phys->peer || sw->phys_ports[port_num].peer)
		return -EBUSY;
	phys->peer = &sw->phys_ports[port_num];
	phys->peer->peer = phys;
	hcasim_link_train(phys);
	return 0;
}

void hcasim_cable_pull(struct hcasim_phys_port *phys)
{
	if (!phys->peer)
		return;
	hcasim_link_down(phys);
	phys->peer->peer = NULL;
	phys->peer = NULL;
}
