// SPDX-License-Identifier: GPL-2.0
/* The message counters under each port's directory in sysfs. */
#include <compat/ib_core.h>
#include <rdma/ib_sysfs.h>

#include "device.h"

struct counter_file {
	struct ib_port_attribute attr;
	enum ibcm_counter counter;
	enum ibcm_kind kind;
};

/* Written once, at load. Both pointer arrays end with NULL. */
static struct counter_directory {
	struct attribute_group group;
	struct counter_file files[IBCM_KINDS - IBCM_REQ];
	struct attribute *attrs[IBCM_KINDS - IBCM_REQ + 1];
} directories[IBCM_COUNTERS] = {
	[IBCM_TX_MSGS].group.name = "cm_tx_msgs",
	[IBCM_TX_RETRIES].group.name = "cm_tx_retries",
	[IBCM_RX_MSGS].group.name = "cm_rx_msgs",
	[IBCM_RX_DUPLICATES].group.name = "cm_rx_duplicates",
};

static const struct attribute_group *groups[IBCM_COUNTERS + 1];

static ssize_t counter_show(struct ib_device *ibdev, u32 port_num,
			    struct ib_port_attribute *attr, char *buf)
{
	struct counter_file *file = container_of(attr, struct counter_file, attr);
	struct ibcm_device *dev = ib_get_client_data(ibdev, &ibcm_client);
	struct ibcm_port *port = &dev->ports[port_num];

	return sysfs_emit(buf, "%lu\n",
			  atomic_long_read(&port->counters[file->counter][file->kind]));
}

void __init ibcm_counters_init(void)
{
	enum ibcm_counter counter;
	size_t i;

	for (counter = 0; counter < IBCM_COUNTERS; counter++) {
		struct counter_directory *directory = &directories[counter];

		for (i = 0; i < ARRAY_SIZE(directory->files); i++) {
			struct counter_file *file = &directory->files[i];

			file->counter = counter;
			file->kind = IBCM_REQ + i;
			sysfs_attr_init(&file->attr.attr);
			file->attr.attr.name = ibcm_kind_name(file->kind);
			file->attr.attr.mode = 0444;
			file->attr.show = counter_show;
			directory->attrs[i] = &file->attr.attr;
		}
		directory->group.attrs = directory->attrs;
		groups[counter] = &directory->group;
	}
}

int ibcm_counters_show(struct ibcm_port *port)
{
	return ib_port_register_client_groups(port->dev->ibdev, port->num, groups);
}

void ibcm_counters_hide(struct ibcm_port *port)
{
	ib_port_unregister_client_groups(port->dev->ibdev, port->num, groups);
}
