// SPDX-License-Identifier: GPL-2.0
/*
 * A kernel consumer of the GID table.
 *
 * Reading /proc/gid_probe/check compares the table with ib_core's, slot by slot,
 * and gives each difference and then the number of entries. Reading
 * /proc/gid_probe/time gives the cost of a lookup on the newest device.
 */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <rdma/gid_table.h>
#include <rdma/ib_cache.h>

#define MAX_DEVICES	64
#define TIMED_LOOKUPS	20000

static struct ib_client client;

/**
 * struct probed_device - a device whose GID entries are checked
 * @events: ib_core calls this handler after the table's, under the lock of the port's slots
 * @announced: the entry that each slot held at the last event; it is never dereferenced
 */
struct probed_device {
	struct ib_event_handler events;
	struct xarray announced;
};

/* devices_lock keeps each of these from being added or removed. */
static struct probed_device devices[MAX_DEVICES];
static DEFINE_MUTEX(devices_lock);

static unsigned long gid_probe_key_of(u32 port_num, u32 slot)
{
	return port_num << 16 | slot;
}

static void gid_probe_note_announced(struct probed_device *dev, u32 num)
{
	struct ib_device *ibdev = dev->events.device;
	const struct ib_gid_attr *entry;
	int slot;

	for (slot = 0; slot < ib_port_immutable_read(ibdev, num)->gid_tbl_len; slot++) {
		entry = rdma_get_gid_attr(ibdev, num, slot);
		if (IS_ERR(entry)) {
			xa_erase(&dev->announced, gid_probe_key_of(num, slot));
			continue;
		}
		xa_store(&dev->announced, gid_probe_key_of(num, slot), (void *)entry,
			 GFP_KERNEL | __GFP_NOFAIL);
		rdma_put_gid_attr(entry);
	}
}

static void gid_probe_handle_event(struct ib_event_handler *events, struct ib_event *event)
{
	if (event->event == IB_EVENT_GID_CHANGE)
		gid_probe_note_announced(container_of(events, struct probed_device, events),
					 event->element.port_num);
}

/*
 * ib_core makes a RoCE entry visible just before its event. The table must have it only after that.
 */
static bool gid_probe_must_be_in_table(struct probed_device *dev, const struct ib_gid_attr *entry)
{
	return entry->gid_type == IB_GID_TYPE_IB ||
	       xa_load(&dev->announced, gid_probe_key_of(entry->port_num, entry->index)) == entry;
}

/*
 * Fills in @query, with a reference to the netdev. Returns false if the entry has lost its netdev.
 */
static bool gid_probe_query_for(const struct ib_gid_attr *entry, struct rdma_gid_query *query)
{
	struct net_device *ndev = NULL;

	rcu_read_lock();
	if (entry->gid_type != IB_GID_TYPE_IB)
		ndev = rdma_read_gid_attr_ndev_rcu(entry);
	if (!IS_ERR(ndev))
		dev_hold(ndev);
	rcu_read_unlock();
	*query = (struct rdma_gid_query) { entry->gid, BIT(entry->gid_type), ndev };
	return !IS_ERR(ndev);
}

static bool gid_probe_is_current(const struct ib_gid_attr *entry)
{
	const struct ib_gid_attr *now = rdma_get_gid_attr(entry->device, entry->port_num,
							  entry->index);

	if (!IS_ERR(now))
		rdma_put_gid_attr(now);
	return now == entry;
}

static void gid_probe_print_difference(struct seq_file *out, const char *what,
				       const struct ib_gid_attr *entry)
{
	seq_printf(out, "%s: %s/%u slot %u %pI6c\n", what, entry->device->name, entry->port_num,
		   entry->index, &entry->gid);
}

/* A lookup must return @entry, or an equal entry of an earlier slot or device. */
static void gid_probe_check_lookups(struct seq_file *out, const struct ib_gid_attr *entry)
{
	const struct ib_gid_attr *on_port, *anywhere;
	struct rdma_gid_query query;

	if (!gid_probe_query_for(entry, &query))
		return;
	on_port = rdma_gid_table_find_on(entry->device, entry->port_num, &query);
	anywhere = rdma_gid_table_find(&init_net, &query);
	if (gid_probe_is_current(entry) && (IS_ERR(on_port) || IS_ERR(anywhere)))
		gid_probe_print_difference(out, "not found", entry);
	else if (gid_probe_is_current(entry) &&
		 (on_port->index > entry->index || anywhere->device->index > entry->device->index ||
		  memcmp(&on_port->gid, &entry->gid, sizeof(entry->gid)) ||
		  on_port->gid_type != entry->gid_type))
		gid_probe_print_difference(out, "another was found", entry);
	if (!IS_ERR(on_port))
		rdma_put_gid_attr(on_port);
	if (!IS_ERR(anywhere))
		rdma_gid_table_put(anywhere);
	dev_put(query.ndev);
}

static unsigned int gid_probe_check_device(struct seq_file *out, struct probed_device *dev)
{
	struct ib_device *ibdev = dev->events.device;
	const struct ib_gid_attr *entry;
	unsigned int num, count = 0;
	int slot;

	rdma_for_each_port(ibdev, num) {
		for (slot = 0; slot < ib_port_immutable_read(ibdev, num)->gid_tbl_len; slot++) {
			entry = rdma_get_gid_attr(ibdev, num, slot);
			if (IS_ERR(entry))
				continue;
			if (gid_probe_must_be_in_table(dev, entry)) {
				gid_probe_check_lookups(out, entry);
				count++;
			}
			rdma_put_gid_attr(entry);
		}
	}
	return count;
}

static int gid_probe_show_check(struct seq_file *out, void *unused)
{
	unsigned int i, in_core = 0, walked = 0;
	struct rdma_gid_cursor cursor = {};
	const struct ib_gid_attr *entry;

	mutex_lock(&devices_lock);
	for (i = 0; i < MAX_DEVICES; i++)
		if (devices[i].events.device)
			in_core += gid_probe_check_device(out, &devices[i]);
	mutex_unlock(&devices_lock);
	while (!IS_ERR_OR_NULL(entry = rdma_gid_table_next(&init_net, &cursor))) {
		walked++;
		rdma_gid_table_put(entry);
	}
	seq_printf(out, "entries %u %u\n", in_core, walked);
	return PTR_ERR_OR_ZERO(entry);
}

static bool gid_probe_by_ib_core(const struct ib_gid_attr *like, const struct rdma_gid_query *query)
{
	const struct ib_gid_attr *entry = rdma_find_gid_by_port(like->device, &query->gid,
								like->gid_type, like->port_num,
								query->ndev);

	if (!IS_ERR(entry))
		rdma_put_gid_attr(entry);
	return !IS_ERR(entry);
}

static bool gid_probe_by_table(const struct ib_gid_attr *like, const struct rdma_gid_query *query)
{
	const struct ib_gid_attr *entry = rdma_gid_table_find(&init_net, query);

	if (!IS_ERR(entry))
		rdma_gid_table_put(entry);
	return !IS_ERR(entry);
}

/* As ib_core's search does, this searches one port and takes no reference to the device. */
static bool gid_probe_on_port(const struct ib_gid_attr *like, const struct rdma_gid_query *query)
{
	const struct ib_gid_attr *entry = rdma_gid_table_find_on(like->device, like->port_num,
								 query);

	if (!IS_ERR(entry))
		rdma_put_gid_attr(entry);
	return !IS_ERR(entry);
}

static void gid_probe_time_lookups(struct seq_file *out, const char *name,
				   typeof(gid_probe_by_table) *ours, const struct ib_gid_attr *like,
				   const struct rdma_gid_query *query)
{
	typeof(gid_probe_by_table) *const ways[] = { gid_probe_by_ib_core, ours };
	unsigned int way, i, found;
	u64 start;

	seq_puts(out, name);
	for (way = 0; way < ARRAY_SIZE(ways); way++) {
		found = 0;
		start = ktime_get_ns();
		for (i = 0; i < TIMED_LOOKUPS; i++)
			found += ways[way](like, query);
		seq_printf(out, " %llu %u", div_u64(ktime_get_ns() - start, TIMED_LOOKUPS),
			   found / TIMED_LOOKUPS);
	}
	seq_putc(out, '\n');
}

/* Each line has a name and then, for ib_core and for the table, the time in ns and 1 if found. */
static int gid_probe_show_time(struct seq_file *out, void *unused)
{
	const struct ib_gid_attr *entry, *last = NULL;
	struct rdma_gid_cursor cursor = {};
	struct rdma_gid_query query;

	while (!IS_ERR_OR_NULL(entry = rdma_gid_table_next(&init_net, &cursor))) {
		if (last)
			rdma_gid_table_put(last);
		last = entry;
	}
	if (!last)
		return -ENOENT;
	if (gid_probe_query_for(last, &query)) {
		gid_probe_time_lookups(out, "last", gid_probe_by_table, last, &query);
		gid_probe_time_lookups(out, "port", gid_probe_on_port, last, &query);
		query.gid.raw[5] ^= 0xff;
		gid_probe_time_lookups(out, "miss", gid_probe_by_table, last, &query);
		dev_put(query.ndev);
	}
	rdma_gid_table_put(last);
	return 0;
}

static void gid_probe_watch(struct probed_device *dev, struct ib_device *ibdev)
{
	unsigned int num;

	xa_init(&dev->announced);
	INIT_IB_EVENT_HANDLER(&dev->events, ibdev, gid_probe_handle_event);
	ib_register_event_handler(&dev->events);
	/* Take the lock that events are delivered under, so that none runs at the same time. */
	down_write(&ibdev->event_handler_rwsem);
	rdma_for_each_port(ibdev, num)
		gid_probe_note_announced(dev, num);
	up_write(&ibdev->event_handler_rwsem);
	ib_set_client_data(ibdev, &client, dev);
}

static int gid_probe_add_device(struct ib_device *ibdev)
{
	int ret = -EOPNOTSUPP;
	unsigned int i;

	mutex_lock(&devices_lock);
	for (i = 0; i < MAX_DEVICES && ret && rdma_ib_or_roce(ibdev, 1); i++) {
		if (devices[i].events.device)
			continue;
		gid_probe_watch(&devices[i], ibdev);
		ret = 0;
	}
	mutex_unlock(&devices_lock);
	return ret;
}

static void gid_probe_remove_device(struct ib_device *ibdev, void *data)
{
	struct probed_device *dev = data;

	mutex_lock(&devices_lock);
	ib_unregister_event_handler(&dev->events);
	xa_destroy(&dev->announced);
	dev->events.device = NULL;
	mutex_unlock(&devices_lock);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = gid_probe_add_device,
	.remove = gid_probe_remove_device,
};

static int __init gid_probe_init(void)
{
	struct proc_dir_entry *dir = proc_mkdir(KBUILD_MODNAME, NULL);
	int ret = -ENOMEM;

	if (dir && proc_create_single("check", 0400, dir, gid_probe_show_check) &&
	    proc_create_single("time", 0400, dir, gid_probe_show_time))
		ret = ib_register_client(&client);
	if (ret)
		proc_remove(dir);
	return ret;
}

static void __exit gid_probe_exit(void)
{
	remove_proc_subtree(KBUILD_MODNAME, NULL);
	ib_unregister_client(&client);
}

module_init(gid_probe_init);
module_exit(gid_probe_exit);
MODULE_DESCRIPTION("Checks and times the GID table");
MODULE_LICENSE("GPL");
