// SPDX-License-Identifier: GPL-2.0
/*
 * Imitates how mlx4 rewrites communication ids under SR-IOV. All functions of such an
 * adapter share one QP 1, so the adapter replaces the host's ids on the wire with numbers
 * that count up from 0.
 *
 * Only the first message of an exchange gets a new number. Any other message, whether its
 * attribute is known or not, is dropped unless the id at the usual offset has a mapping. A
 * mapping expires some time after a DREQ in either direction, or after a received REJ.
 */

#include <rdma/ib_cm.h>

#include "hcasim.h"

/* Offsets in a MAD's data. A SIDR message has only one id, at SENDERS_ID. */
#define SENDERS_ID	0
#define RECEIVERS_ID	4
#define REJ_REASON	10

struct mapping {
	u32 host_id;
	u32 wire_id;
	bool expires;
	unsigned long deadline;
};

static void hcasim_id_map_remove(struct hcasim_id_map *map, struct mapping *mapping)
{
	xa_erase(&map->by_host_id, mapping->host_id);
	xa_erase(&map->by_wire_id, mapping->wire_id);
	kfree(mapping);
}

void hcasim_id_map_clear(struct hcasim_id_map *map)
{
	struct mapping *mapping;
	unsigned long id;

	xa_for_each(&map->by_wire_id, id, mapping)
		hcasim_id_map_remove(map, mapping);
	map->next_wire_id = 0;
}

/* There is no timer: an expired mapping is removed when it is next looked up. */
static struct mapping *hcasim_id_map_find(struct hcasim_id_map *map, struct xarray *index,
					  const u8 *id)
{
	struct mapping *mapping = xa_load(index, get_unaligned_be32(id));

	if (!mapping || !mapping->expires || time_before(jiffies, mapping->deadline))
		return mapping;
	hcasim_id_map_remove(map, mapping);
	return NULL;
}

static struct mapping *hcasim_id_map_add(struct hcasim_id_map *map, const u8 *host_id)
{
	struct mapping *mapping = kzalloc(sizeof(*mapping), GFP_NOIO);

	if (!mapping)
		return NULL;
	mapping->host_id = get_unaligned_be32(host_id);
	mapping->wire_id = map->next_wire_id++;
	if (!xa_insert(&map->by_host_id, mapping->host_id, mapping, GFP_NOIO) &&
	    !xa_insert(&map->by_wire_id, mapping->wire_id, mapping, GFP_NOIO))
		return mapping;
	hcasim_id_map_remove(map, mapping);
	return NULL;
}

static void hcasim_id_map_start_expiry(struct hcasim_hca *hca, struct mapping *mapping)
{
	mapping->expires = true;
	mapping->deadline = jiffies + msecs_to_jiffies(hca->quirks.id_map_ms);
}

static bool hcasim_id_map_applies(const struct hcasim_hca *hca, const struct ib_mad *mad)
{
	return hca->quirks.id_map_ms && mad->mad_hdr.mgmt_class == IB_MGMT_CLASS_CM;
}

static bool hcasim_mad_is_cm_request(const struct ib_mad *mad)
{
	return mad->mad_hdr.attr_id == CM_REQ_ATTR_ID ||
	       mad->mad_hdr.attr_id == CM_SIDR_REQ_ATTR_ID;
}

static bool hcasim_mad_is_timeout_rej(const struct ib_mad *mad)
{
	return mad->mad_hdr.attr_id == CM_REJ_ATTR_ID &&
	       get_unaligned_be16(mad->data + REJ_REASON) == IB_CM_REJ_TIMEOUT;
}

bool hcasim_id_map_send(struct hcasim_hca *hca, struct ib_mad *mad)
{
	struct hcasim_id_map *map = &hca->id_map;
	__be16 attribute = mad->mad_hdr.attr_id;
	u8 *id = mad->data + SENDERS_ID;
	struct mapping *mapping;

	if (!hcasim_id_map_applies(hca, mad) || attribute == CM_SIDR_REP_ATTR_ID)
		return true;
	/*
	 * Any REJ but a timeout is sent with the host's own id, even if the peer knows the
	 * mapped one.
	 */
	if (attribute == CM_REJ_ATTR_ID && !hcasim_mad_is_timeout_rej(mad))
		return true;
	mapping = hcasim_id_map_find(map, &map->by_host_id, id);
	if (!mapping && (hcasim_mad_is_cm_request(mad) || hcasim_mad_is_timeout_rej(mad) ||
			 attribute == CM_REP_ATTR_ID || attribute == CM_MRA_ATTR_ID))
		mapping = hcasim_id_map_add(map, id);
	if (!mapping)
		return false;
	put_unaligned_be32(mapping->wire_id, id);
	if (attribute == CM_DREQ_ATTR_ID)
		hcasim_id_map_start_expiry(hca, mapping);
	return true;
}

bool hcasim_id_map_receive(struct hcasim_port *port, struct ib_mad *mad)
{
	struct hcasim_id_map *map = &port->hca->id_map;
	__be16 attribute = mad->mad_hdr.attr_id;
	u8 *id = mad->data + (attribute == CM_SIDR_REP_ATTR_ID ? SENDERS_ID : RECEIVERS_ID);
	struct mapping *mapping;

	if (!hcasim_id_map_applies(port->hca, mad) || hcasim_mad_is_cm_request(mad))
		return true;
	/* A peer that does not know our id sends 0, which is looked up like any other number. */
	mapping = hcasim_id_map_find(map, &map->by_wire_id, id);
	if (!mapping)
		return hcasim_mad_is_timeout_rej(mad) && !hcasim_is_roce(port);
	put_unaligned_be32(mapping->host_id, id);
	if (attribute == CM_DREQ_ATTR_ID || attribute == CM_REJ_ATTR_ID)
		hcasim_id_map_start_expiry(port->hca, mapping);
	return true;
}
