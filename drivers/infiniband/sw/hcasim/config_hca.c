// SPDX-License-Identifier: GPL-2.0
/* The configfs directories hcas/NAME, each of which is one HCA, and those of their ports. */

#include <linux/inet.h>
#include <linux/module.h>

#include "config.h"
#include "roce.h"

struct port_item {
	struct config_group group;
	struct hcasim_port *port;
};

struct hca_item {
	struct config_group group;
	struct port_item ports[HCASIM_HCA_PORTS];
	struct hcasim_quirks_item quirks;
	struct hcasim_hca hca;
};

static struct hcasim_port *hcasim_item_port(struct config_item *item)
{
	return container_of(to_config_group(item), struct port_item, group)->port;
}

static struct hcasim_hca *hcasim_item_hca(struct config_item *item)
{
	return &container_of(to_config_group(item), struct hca_item, group)->hca;
}

/* Takes config_lock and hcasim_lock, for a setting that cannot change while the HCA is enabled. */
static int hcasim_lock_if_disabled(struct hcasim_hca *hca)
{
	mutex_lock(&hca->config_lock);
	if (hca->ibdev) {
		mutex_unlock(&hca->config_lock);
		return -EBUSY;
	}
	mutex_lock(&hcasim_lock);
	return 0;
}

static void hcasim_unlock_config(struct hcasim_hca *hca)
{
	mutex_unlock(&hcasim_lock);
	mutex_unlock(&hca->config_lock);
}

static const char *const port_types[] = {
	[HCASIM_IB] = "ib",
	[HCASIM_ROCE_V1] = "v1",
	[HCASIM_ROCE_V2] = "v2",
	[HCASIM_ROCE_BOTH] = "both",
};

static ssize_t hcasim_port_type_show(struct config_item *item, char *page)
{
	return sprintf(page, "%s\n", port_types[READ_ONCE(hcasim_item_port(item)->type)]);
}

static ssize_t hcasim_port_type_store(struct config_item *item, const char *page, size_t length)
{
	int type = sysfs_match_string(port_types, page);
	struct hcasim_port *port = hcasim_item_port(item);
	int err = type < 0 ? type : hcasim_lock_if_disabled(port->hca);

	if (err)
		return err;
	if (type == HCASIM_IB ? !!rcu_access_pointer(port->netdev) : !!port->phys.peer)
		err = -EBUSY;
	else
		WRITE_ONCE(port->type, type);
	hcasim_unlock_config(port->hca);
	return err ?: length;
}

static const char *const defects[] = {
	[HCASIM_INTACT] = "none",
	[HCASIM_NO_QP1] = "qp1",
	[HCASIM_NO_MAD] = "mad",
	[HCASIM_NO_MODIFY_PORT] = "modify_port",
};

static ssize_t hcasim_port_defect_show(struct config_item *item, char *page)
{
	return sprintf(page, "%s\n", defects[READ_ONCE(hcasim_item_port(item)->defect)]);
}

static ssize_t hcasim_port_defect_store(struct config_item *item, const char *page, size_t length)
{
	int defect = sysfs_match_string(defects, page);
	struct hcasim_port *port = hcasim_item_port(item);
	int err = defect < 0 ? defect : hcasim_lock_if_disabled(port->hca);

	if (err)
		return err;
	WRITE_ONCE(port->defect, defect);
	hcasim_unlock_config(port->hca);
	return length;
}

static ssize_t hcasim_port_gids_show(struct config_item *item, char *page)
{
	return sprintf(page, "%u\n", READ_ONCE(hcasim_item_port(item)->roce_gids));
}

static ssize_t hcasim_port_gids_store(struct config_item *item, const char *page, size_t length)
{
	struct hcasim_port *port = hcasim_item_port(item);
	int count, err;

	/* ib_core reserves a slot for each version's default GID. */
	err = hcasim_parse_number(page, 2, HCASIM_MAX_ROCE_GIDS, &count);
	err = err ?: hcasim_lock_if_disabled(port->hca);
	if (err)
		return err;
	WRITE_ONCE(port->roce_gids, count);
	hcasim_unlock_config(port->hca);
	return length;
}

static ssize_t hcasim_port_netdev_show(struct config_item *item, char *page)
{
	struct net_device *netdev;
	int length;

	rcu_read_lock();
	netdev = rcu_dereference(hcasim_item_port(item)->netdev);
	length = sprintf(page, "%s\n", netdev ? netdev->name : "");
	rcu_read_unlock();
	return length;
}

static ssize_t hcasim_port_netdev_store(struct config_item *item, const char *page, size_t length)
{
	struct hcasim_port *port = hcasim_item_port(item);
	char name[IFNAMSIZ];
	int err = hcasim_parse_word(page, name, sizeof(name));

	if (err)
		return err;
	mutex_lock(&port->hca->config_lock);
	if (port->hca->ibdev)
		err = -EBUSY;
	else if (!hcasim_is_roce(port))
		err = -EMEDIUMTYPE;
	else if (name[0] && port->phys.num > port->hca->node.port_count)
		err = -ENXIO;
	else if (name[0])
		err = hcasim_roce_bind(port, name);
	else
		hcasim_roce_unbind(port);
	mutex_unlock(&port->hca->config_lock);
	return err ?: length;
}

static ssize_t hcasim_port_cable_show(struct config_item *item, char *page)
{
	const struct hcasim_phys_port *peer;
	int length;

	mutex_lock(&hcasim_lock);
	peer = hcasim_item_port(item)->phys.peer;
	length = peer ? sprintf(page, "%s/%u\n", peer->node->name, peer->num) : sprintf(page, "\n");
	mutex_unlock(&hcasim_lock);
	return length;
}

/* Takes "SWITCH/PORT" to plug the cable in, or an empty line to pull it. */
static ssize_t hcasim_port_cable_store(struct config_item *item, const char *page, size_t length)
{
	struct hcasim_port *port = hcasim_item_port(item);
	struct hcasim_cable_end end;
	int err = hcasim_parse_cable_end(page, &end);

	if (err)
		return err;
	mutex_lock(&hcasim_lock);
	if (hcasim_is_roce(port))
		err = -EMEDIUMTYPE;
	else if (!end.port_num)
		hcasim_cable_pull(&port->phys);
	else if (port->phys.num > port->hca->node.port_count)
		err = -ENXIO;
	else
		err = hcasim_cable_plug(&port->phys, end.switch_name, end.port_num);
	mutex_unlock(&hcasim_lock);
	return err ?: length;
}

static ssize_t hcasim_port_lid_show(struct config_item *item, char *page)
{
	u16 lid;

	mutex_lock(&hcasim_lock);
	lid = hcasim_lid(&hcasim_item_port(item)->phys);
	mutex_unlock(&hcasim_lock);
	return sprintf(page, "%u\n", lid);
}

static ssize_t hcasim_port_lid_store(struct config_item *item, const char *page, size_t length)
{
	struct hcasim_port *port = hcasim_item_port(item);
	int lid, err = hcasim_parse_number(page, 1, HCASIM_MULTICAST_LID - 1, &lid);

	if (err)
		return err;
	mutex_lock(&hcasim_lock);
	err = hcasim_is_roce(port) ? -EMEDIUMTYPE : hcasim_switch_move_lid(&port->phys, lid);
	if (!err)
		hcasim_port_event(port, IB_EVENT_LID_CHANGE);
	mutex_unlock(&hcasim_lock);
	return err ?: length;
}

static ssize_t hcasim_port_mtu_show(struct config_item *item, char *page)
{
	enum ib_mtu mtu;

	mutex_lock(&hcasim_lock);
	mtu = hcasim_mtu_cap(&hcasim_item_port(item)->phys);
	mutex_unlock(&hcasim_lock);
	return sprintf(page, "%d\n", ib_mtu_enum_to_int(mtu));
}

static ssize_t hcasim_port_mtu_store(struct config_item *item, const char *page, size_t length)
{
	struct hcasim_port *port = hcasim_item_port(item);
	int bytes, err = hcasim_parse_number(page, 256, 4096, &bytes);

	if (!err && !is_power_of_2(bytes))
		err = -EINVAL;
	err = err ?: hcasim_lock_if_disabled(port->hca);
	if (err)
		return err;
	if (hcasim_is_roce(port))
		err = -EMEDIUMTYPE;
	else
		port->phys.mtu_cap = ib_mtu_int_to_enum(bytes);
	hcasim_unlock_config(port->hca);
	return err ?: length;
}

static int hcasim_parse_hex(const char *text, u8 *bytes, size_t size)
{
	size_t count = 0;

	for (text = skip_spaces(text); *text; text = skip_spaces(text + 2)) {
		if (count == size)
			return -EMSGSIZE;
		if (hex2bin(&bytes[count++], text, 1))
			return -EINVAL;
	}
	return count ? 0 : -EINVAL;
}

/* Takes "SLID[,SGID] P_KEY BYTES", with the bytes in hexadecimal. The MAD is padded with zeros. */
static ssize_t hcasim_port_inject_store(struct config_item *item, const char *page, size_t length)
{
	struct hcasim_port *port = hcasim_item_port(item);
	char source[64], pkey_word[8], *gid_word = source;
	int slid, pkey, start, err;
	struct ib_mad mad = {};
	union ib_gid sgid;

	if (sscanf(page, "%63s %7s%n", source, pkey_word, &start) != 2)
		return -EINVAL;
	err = hcasim_parse_number(strsep(&gid_word, ","), 0, U16_MAX, &slid) ?:
	      hcasim_parse_number(pkey_word, 0, U16_MAX, &pkey) ?:
	      hcasim_parse_hex(page + start, (u8 *)&mad, sizeof(mad));
	if (err)
		return err;
	if (gid_word && !in6_pton(gid_word, -1, sgid.raw, -1, NULL))
		return -EINVAL;
	mutex_lock(&hcasim_lock);
	err = hcasim_is_roce(port) ? -EMEDIUMTYPE :
	      hcasim_ib_inject(port, slid, gid_word ? &sgid : NULL, pkey, &mad);
	mutex_unlock(&hcasim_lock);
	return err ?: length;
}

static ssize_t hcasim_port_counters_show(struct config_item *item, char *page)
{
	static const char *const names[HCASIM_COUNTERS] = {
		[HCASIM_SENT] = "sent",
		[HCASIM_RECEIVED] = "received",
		[HCASIM_UNSENDABLE] = "unsendable",
		[HCASIM_MALFORMED] = "malformed",
		[HCASIM_BAD_ICRC] = "bad_icrc",
		[HCASIM_BAD_LID] = "bad_lid",
		[HCASIM_BAD_GID] = "bad_gid",
		[HCASIM_BAD_QP] = "bad_qp",
		[HCASIM_BAD_PKEY] = "bad_pkey",
		[HCASIM_BAD_QKEY] = "bad_qkey",
		[HCASIM_BAD_PSN] = "bad_psn",
		[HCASIM_NO_RECEIVE] = "no_receive",
		[HCASIM_UNMAPPED_ID] = "unmapped_id",
	};
	int i, length = 0;

	mutex_lock(&hcasim_lock);
	for (i = 0; i < HCASIM_COUNTERS; i++)
		length += sprintf(page + length, "%s %llu\n", names[i],
				  hcasim_item_port(item)->counters[i]);
	mutex_unlock(&hcasim_lock);
	return length;
}

CONFIGFS_ATTR(hcasim_port_, cable);
CONFIGFS_ATTR_RO(hcasim_port_, counters);
CONFIGFS_ATTR(hcasim_port_, defect);
CONFIGFS_ATTR(hcasim_port_, gids);
CONFIGFS_ATTR_WO(hcasim_port_, inject);
CONFIGFS_ATTR(hcasim_port_, lid);
CONFIGFS_ATTR(hcasim_port_, mtu);
CONFIGFS_ATTR(hcasim_port_, netdev);
CONFIGFS_ATTR(hcasim_port_, type);

static struct configfs_attribute *port_attrs[] = {
	&hcasim_port_attr_cable,
	&hcasim_port_attr_counters,
	&hcasim_port_attr_defect,
	&hcasim_port_attr_gids,
	&hcasim_port_attr_inject,
	&hcasim_port_attr_lid,
	&hcasim_port_attr_mtu,
	&hcasim_port_attr_netdev,
	&hcasim_port_attr_type,
	NULL
};

static const struct config_item_type port_type = {
	.ct_attrs = port_attrs,
	.ct_owner = THIS_MODULE,
};

static ssize_t hcasim_hca_ports_show(struct config_item *item, char *page)
{
	return sprintf(page, "%u\n", READ_ONCE(hcasim_item_hca(item)->node.port_count));
}

static ssize_t hcasim_hca_ports_store(struct config_item *item, const char *page, size_t length)
{
	struct hcasim_hca *hca = hcasim_item_hca(item);
	int count, err = hcasim_parse_number(page, 1, HCASIM_HCA_PORTS, &count);

	err = err ?: hcasim_lock_if_disabled(hca);
	if (err)
		return err;
	if (count < HCASIM_HCA_PORTS &&
	    (hca->ports[count].phys.peer || rcu_access_pointer(hca->ports[count].netdev)))
		err = -EBUSY;
	else
		WRITE_ONCE(hca->node.port_count, count);
	hcasim_unlock_config(hca);
	return err ?: length;
}

static ssize_t hcasim_hca_guid_show(struct config_item *item, char *page)
{
	return sprintf(page, "0x%016llx\n",
		       be64_to_cpu(READ_ONCE(hcasim_item_hca(item)->node.guid)));
}

static ssize_t hcasim_hca_guid_store(struct config_item *item, const char *page, size_t length)
{
	struct hcasim_hca *hca = hcasim_item_hca(item);
	u64 guid;
	int err = kstrtou64(page, 0, &guid);

	if (!err && (!guid || guid > U64_MAX - HCASIM_HCA_PORTS))
		err = -ERANGE;
	err = err ?: hcasim_lock_if_disabled(hca);
	if (err)
		return err;
	WRITE_ONCE(hca->node.guid, cpu_to_be64(guid));
	hcasim_unlock_config(hca);
	return length;
}

static int hcasim_hca_set_enabled(struct hcasim_hca *hca, bool on)
{
	int err = 0;

	mutex_lock(&hca->config_lock);
	if (on && !hca->ibdev)
		err = hcasim_hca_start(hca);
	else if (!on && hca->ibdev)
		hcasim_hca_stop(hca);
	mutex_unlock(&hca->config_lock);
	return err;
}

static ssize_t hcasim_hca_enable_show(struct config_item *item, char *page)
{
	struct hcasim_hca *hca = hcasim_item_hca(item);
	bool on;

	mutex_lock(&hcasim_lock);
	on = hca->node.powered;
	mutex_unlock(&hcasim_lock);
	return sprintf(page, "%d\n", on);
}

static ssize_t hcasim_hca_enable_store(struct config_item *item, const char *page, size_t length)
{
	int on;

	return hcasim_parse_number(page, 0, 1, &on)		     ?:
		       hcasim_hca_set_enabled(hcasim_item_hca(item), on) ?:
								       length;
}

static ssize_t hcasim_hca_fail_sends_show(struct config_item *item, char *page)
{
	return sprintf(page, "%d\n", hcasim_send_fault_hits(&hcasim_item_hca(item)->send_fault));
}

/* Takes "HOW SKIP COUNT": after SKIP sends, the next COUNT fail in the way that HOW names. */
static ssize_t hcasim_hca_fail_sends_store(struct config_item *item, const char *page,
					   size_t length)
{
	static const char *const failures[] = {
		[HCASIM_SEND_WORKS] = "count",
		[HCASIM_SEND_NO_ROOM] = "full",
		[HCASIM_SEND_REFUSED] = "refuse",
		[HCASIM_SEND_COMPLETION_ERROR] = "error",
	};
	char how[8], skip_word[12];
	int failure, skip, count, start, err;

	if (sscanf(page, "%7s %11s%n", how, skip_word, &start) != 2)
		return -EINVAL;
	failure = sysfs_match_string(failures, how);
	if (failure < 0)
		return failure;
	err = hcasim_parse_number(skip_word, 0, INT_MAX, &skip) ?:
	      hcasim_parse_number(skip_spaces(page + start), 0, INT_MAX, &count);
	if (err)
		return err;
	hcasim_send_fault_set(&hcasim_item_hca(item)->send_fault, failure, skip, count);
	return length;
}

CONFIGFS_ATTR(hcasim_hca_, enable);
CONFIGFS_ATTR(hcasim_hca_, fail_sends);
CONFIGFS_ATTR(hcasim_hca_, guid);
CONFIGFS_ATTR(hcasim_hca_, ports);

static struct configfs_attribute *hca_attrs[] = {
	&hcasim_hca_attr_enable,
	&hcasim_hca_attr_fail_sends,
	&hcasim_hca_attr_guid,
	&hcasim_hca_attr_ports,
	NULL
};

static void hcasim_hca_release(struct config_item *item)
{
	kfree(container_of(hcasim_item_hca(item), struct hca_item, hca));
}

static struct configfs_item_operations hca_ops = {
	.release = hcasim_hca_release,
};

static const struct config_item_type hca_type = {
	.ct_item_ops = &hca_ops,
	.ct_attrs = hca_attrs,
	.ct_owner = THIS_MODULE,
};

static struct config_group *hcasim_hca_make(struct config_group *group, const char *name)
{
	static const char *const port_names[HCASIM_HCA_PORTS] = { "1", "2" };
	int i, err = hcasim_check_name(name);
	struct hca_item *new;

	if (err)
		return ERR_PTR(err);
	new = kzalloc(sizeof(*new), GFP_KERNEL);
	if (!new)
		return ERR_PTR(-ENOMEM);
	hcasim_hca_init(&new->hca, name);
	config_group_init_type_name(&new->group, name, &hca_type);
	for (i = 0; i < HCASIM_HCA_PORTS; i++) {
		new->ports[i].port = &new->hca.ports[i];
		config_group_init_type_name(&new->ports[i].group, port_names[i], &port_type);
		configfs_add_default_group(&new->ports[i].group, &new->group);
	}
	new->quirks.hca = &new->hca;
	config_group_init_type_name(&new->quirks.group, "quirks", &hcasim_quirks_type);
	configfs_add_default_group(&new->quirks.group, &new->group);
	return &new->group;
}

static void hcasim_hca_drop(struct config_group *group, struct config_item *item)
{
	struct hcasim_hca *hca = hcasim_item_hca(item);
	int i;

	hcasim_hca_set_enabled(hca, false);
	for (i = 0; i < HCASIM_HCA_PORTS; i++) {
		hcasim_roce_unbind(&hca->ports[i]);
		mutex_lock(&hcasim_lock);
		hcasim_cable_pull(&hca->ports[i].phys);
		mutex_unlock(&hcasim_lock);
	}
	config_item_put(item);
}

static struct configfs_group_operations hcas_ops = {
	.make_group = hcasim_hca_make,
	.drop_item = hcasim_hca_drop,
};

const struct config_item_type hcasim_hcas_type = {
	.ct_group_ops = &hcas_ops,
	.ct_owner = THIS_MODULE,
};
