// SPDX-License-Identifier: GPL-2.0
/*
 * rdma_cm/DEVICE/ports/N in configfs. The directories hold only names: each
 * access looks the device up, so neither side keeps the other from going.
 */
#include <linux/configfs.h>

#include "core.h"

struct port_dir {
	struct config_group group;
	u32 num;
};

/* Constant once made. The groups within it are freed with it. */
struct device_dir {
	struct config_group group;
	struct config_group ports_group;
	char name[IB_DEVICE_NAME_MAX];
	struct port_dir ports[];
};

static const char * const mode_names[] = { "IB/RoCE v1", "RoCE v2" };

typedef ssize_t (*access_fn)(struct rcm_device *dev, u32 port_num, char *text);

static ssize_t rcm_configfs_access_port(struct config_item *item, access_fn access,
					const char *text)
{
	struct port_dir *port = container_of(to_config_group(item), struct port_dir, group);
	struct device_dir *dir = container_of(to_config_group(item->ci_parent), struct device_dir,
					      ports_group);
	struct rcm_device *dev = rcm_device_named(dir->name, NULL);
	ssize_t ret = -ENODEV;

	if (!dev)
		return ret;
	/* Another device may have taken the name. */
	if (rdma_is_port_valid(dev->ibdev, port->num))
		ret = access(dev, port->num, (char *)text);
	rcm_device_put(dev);
	return ret;
}

static ssize_t rcm_configfs_read_mode(struct rcm_device *dev, u32 port_num, char *text)
{
	bool v2 = READ_ONCE(dev->defaults[port_num].gid_type) == IB_GID_TYPE_ROCE_UDP_ENCAP;

	return sysfs_emit(text, "%s\n", mode_names[v2]);
}

static ssize_t rcm_configfs_write_mode(struct rcm_device *dev, u32 port_num, char *text)
{
	int mode = sysfs_match_string(mode_names, text);
	enum ib_gid_type type;

	if (mode == 1 && rdma_protocol_roce_udp_encap(dev->ibdev, port_num))
		type = IB_GID_TYPE_ROCE_UDP_ENCAP;
	else if (mode == 0 && rdma_protocol_roce_eth_encap(dev->ibdev, port_num))
		type = IB_GID_TYPE_ROCE;
	else if (mode == 0 && !rdma_protocol_roce(dev->ibdev, port_num))
		type = IB_GID_TYPE_IB;
	else
		return rcm_fail(NULL, CM_REASON_BAD_VALUE, -EINVAL);
	WRITE_ONCE(dev->defaults[port_num].gid_type, type);
	return 0;
}

static ssize_t rcm_configfs_read_tos(struct rcm_device *dev, u32 port_num, char *text)
{
	return sysfs_emit(text, "%u\n", READ_ONCE(dev->defaults[port_num].tos));
}

static ssize_t rcm_configfs_write_tos(struct rcm_device *dev, u32 port_num, char *text)
{
	u8 tos;
	int ret = kstrtou8(text, 0, &tos);

	if (ret)
		return rcm_fail(NULL, CM_REASON_BAD_VALUE, ret);
	WRITE_ONCE(dev->defaults[port_num].tos, tos);
	return 0;
}

static ssize_t default_roce_mode_show(struct config_item *item, char *page)
{
	return rcm_configfs_access_port(item, rcm_configfs_read_mode, page);
}

static ssize_t default_roce_mode_store(struct config_item *item, const char *page, size_t count)
{
	return rcm_configfs_access_port(item, rcm_configfs_write_mode, page) ?: count;
}

static ssize_t default_roce_tos_show(struct config_item *item, char *page)
{
	return rcm_configfs_access_port(item, rcm_configfs_read_tos, page);
}

static ssize_t default_roce_tos_store(struct config_item *item, const char *page, size_t count)
{
	return rcm_configfs_access_port(item, rcm_configfs_write_tos, page) ?: count;
}

CONFIGFS_ATTR(, default_roce_mode);
CONFIGFS_ATTR(, default_roce_tos);

static struct configfs_attribute *port_attrs[] = {
	&attr_default_roce_mode,
	&attr_default_roce_tos,
	NULL
};

static const struct config_item_type port_type = {
	.ct_owner = THIS_MODULE,
	.ct_attrs = port_attrs,
};

static const struct config_item_type ports_type = { .ct_owner = THIS_MODULE };

static void rcm_configfs_free_device(struct config_item *item)
{
	kfree(container_of(to_config_group(item), struct device_dir, group));
}

static struct configfs_item_operations device_ops = { .release = rcm_configfs_free_device };

static const struct config_item_type device_type = {
	.ct_owner = THIS_MODULE,
	.ct_item_ops = &device_ops,
};

static struct config_group *rcm_configfs_make_device(struct config_group *root, const char *name)
{
	struct rcm_device *dev = rcm_device_named(name, NULL);
	struct device_dir *dir;
	u32 first, count, i;

	if (!dev)
		return ERR_PTR(rcm_fail(NULL, CM_REASON_NO_RDMA_PORT, -ENODEV));
	first = rdma_start_port(dev->ibdev);
	count = rdma_end_port(dev->ibdev) - first + 1;
	rcm_device_put(dev);

	dir = kzalloc(struct_size(dir, ports, count), GFP_KERNEL);
	if (!dir)
		return ERR_PTR(-ENOMEM);
	strscpy(dir->name, name, sizeof(dir->name));
	config_group_init_type_name(&dir->group, name, &device_type);
	config_group_init_type_name(&dir->ports_group, "ports", &ports_type);
	configfs_add_default_group(&dir->ports_group, &dir->group);
	for (i = 0; i < count; i++) {
		struct port_dir *port = &dir->ports[i];
		char number[sizeof("4294967295")];

		port->num = first + i;
		snprintf(number, sizeof(number), "%u", port->num);
		config_group_init_type_name(&port->group, number, &port_type);
		configfs_add_default_group(&port->group, &dir->ports_group);
	}
	return &dir->group;
}

static void rcm_configfs_drop_device(struct config_group *root, struct config_item *item)
{
	struct device_dir *dir = container_of(to_config_group(item), struct device_dir, group);

	configfs_remove_default_groups(&dir->ports_group);
	configfs_remove_default_groups(&dir->group);
	config_item_put(item);
}

static struct configfs_group_operations root_ops = {
	.make_group = rcm_configfs_make_device,
	.drop_item = rcm_configfs_drop_device,
};

static const struct config_item_type root_type = {
	.ct_owner = THIS_MODULE,
	.ct_group_ops = &root_ops,
};

static struct configfs_subsystem subsystem = {
	.su_group.cg_item = { .ci_namebuf = "rdma_cm", .ci_type = &root_type },
	.su_mutex = __MUTEX_INITIALIZER(subsystem.su_mutex),
};

int __init rcm_configfs_init(void)
{
	config_group_init(&subsystem.su_group);
	return configfs_register_subsystem(&subsystem);
}

void __exit rcm_configfs_exit(void)
{
	configfs_unregister_subsystem(&subsystem);
}
