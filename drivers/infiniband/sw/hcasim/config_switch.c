// SPDX-License-Identifier: GPL-2.0
/* The configfs directories switches/NAME, each of which is one switch. */

#include <linux/module.h>

#include "config.h"
#include "hcasim.h"

struct switch_item {
	struct config_item item;
	struct hcasim_switch sw;
};

static struct switch_item *hcasim_switch_item(struct config_item *item)
{
	return container_of(item, struct switch_item, item);
}

static ssize_t hcasim_switch_guid_show(struct config_item *item, char *page)
{
	return sprintf(page, "0x%016llx\n", be64_to_cpu(hcasim_switch_item(item)->sw.node.guid));
}

static ssize_t hcasim_switch_counters_show(struct config_item *item, char *page)
{
	struct hcasim_switch *sw = &hcasim_switch_item(item)->sw;
	int num, length;

	length = sprintf(page, "port packets_in bytes_in packets_out bytes_out\n");
	mutex_lock(&hcasim_lock);
	for (num = 1; num <= sw->node.port_count; num++)
		length += sprintf(page + length, "%d %llu %llu %llu %llu\n", num,
				  sw->in[num].packets, sw->in[num].bytes,
				  sw->out[num].packets, sw->out[num].bytes);
	mutex_unlock(&hcasim_lock);
	return length;
}

static ssize_t hcasim_switch_ports_show(struct config_item *item, char *page)
{
	return sprintf(page, "%u\n", READ_ONCE(hcasim_switch_item(item)->sw.node.port_count));
}

static ssize_t hcasim_switch_ports_store(struct config_item *item, const char *page, size_t length)
{
	int count, err = hcasim_parse_number(page, 1, HCASIM_SWITCH_PORTS, &count);

	if (err)
		return err;
	mutex_lock(&hcasim_lock);
	err = hcasim_switch_set_port_count(&hcasim_switch_item(item)->sw, count);
	mutex_unlock(&hcasim_lock);
	return err ?: length;
}

static ssize_t hcasim_switch_links_show(struct config_item *item, char *page)
{
	struct hcasim_switch *sw = &hcasim_switch_item(item)->sw;
	int num, length = 0;

	mutex_lock(&hcasim_lock);
	for (num = 1; num <= sw->node.port_count; num++) {
		const struct hcasim_phys_port *phys = &sw->phys_ports[num];

		if (hcasim_leads_to_switch(phys))
			length += sprintf(page + length, "%d %s/%u\n", num, phys->peer->node->name,
					  phys->peer->num);
	}
	mutex_unlock(&hcasim_lock);
	return length;
}

/* Takes "PORT SWITCH/PORT" to join this switch to another, or only "PORT" to pull that cable. */
static ssize_t hcasim_switch_links_store(struct config_item *item, const char *page, size_t length)
{
	struct hcasim_switch *sw = &hcasim_switch_item(item)->sw;
	struct hcasim_cable_end end;
	int num, start, err;
	char word[8];

	if (sscanf(page, "%7s%n", word, &start) != 1)
		return -EINVAL;
	err = hcasim_parse_number(word, 1, HCASIM_SWITCH_PORTS, &num) ?:
	      hcasim_parse_cable_end(skip_spaces(page + start), &end);
	if (err)
		return err;
	mutex_lock(&hcasim_lock);
	if (num > sw->node.port_count)
		err = -ERANGE;
	else if (end.port_num)
		err = hcasim_cable_plug(&sw->phys_ports[num], end.switch_name, end.port_num);
	else
		hcasim_cable_pull(&sw->phys_ports[num]);
	mutex_unlock(&hcasim_lock);
	return err ?: length;
}

CONFIGFS_ATTR_RO(hcasim_switch_, guid);
CONFIGFS_ATTR(hcasim_switch_, links);
CONFIGFS_ATTR(hcasim_switch_, ports);
CONFIGFS_ATTR_RO(hcasim_switch_, counters);

static struct configfs_attribute *switch_attrs[] = {
	&hcasim_switch_attr_guid,
	&hcasim_switch_attr_links,
	&hcasim_switch_attr_ports,
	&hcasim_switch_attr_counters,
	NULL
};

static void hcasim_switch_release(struct config_item *item)
{
	kvfree(hcasim_switch_item(item));
}

static struct configfs_item_operations switch_ops = {
	.release = hcasim_switch_release,
};

static const struct config_item_type switch_type = {
	.ct_item_ops = &switch_ops,
	.ct_attrs = switch_attrs,
	.ct_owner = THIS_MODULE,
};

static struct config_item *hcasim_switch_make(struct config_group *group, const char *name)
{
	int err = hcasim_check_name(name);
	struct switch_item *new;

	if (err)
		return ERR_PTR(err);
	new = kvzalloc(sizeof(*new), GFP_KERNEL);
	if (!new)
		return ERR_PTR(-ENOMEM);
	config_item_init_type_name(&new->item, name, &switch_type);
	mutex_lock(&hcasim_lock);
	hcasim_switch_add(&new->sw, name);
	mutex_unlock(&hcasim_lock);
	return &new->item;
}

static void hcasim_switch_drop(struct config_group *group, struct config_item *item)
{
	mutex_lock(&hcasim_lock);
	hcasim_switch_remove(&hcasim_switch_item(item)->sw);
	mutex_unlock(&hcasim_lock);
	config_item_put(item);
}

static struct configfs_group_operations switches_ops = {
	.make_item = hcasim_switch_make,
	.drop_item = hcasim_switch_drop,
};

const struct config_item_type hcasim_switches_type = {
	.ct_group_ops = &switches_ops,
	.ct_owner = THIS_MODULE,
};
