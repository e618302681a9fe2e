/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An open file of /dev/infiniband/rdma_cm, which librdmacm calls an event channel.
 *
 * The module's locks, outermost first:
 *
 *	file->read_lock, id->command_lock, rdma_cm's handler lock, file->lock
 *
 * An event handler takes only file->lock, and only file->read_lock is held across a copy to or
 * from userspace. So a page fault that never ends stalls neither a handler nor the removal of a
 * device.
 */
#ifndef RDMA_UCM_FILE_H
#define RDMA_UCM_FILE_H

#include <linux/fs.h>
#include <linux/mutex.h>
#include <linux/wait.h>

struct ucm_user;

/**
 * struct ucm_file - one open file, with its ids and its queue of events
 * @read_lock: guards @ids, and serializes everything that removes an event from @events. A
 *	reader holds it from its first look at an event until that event is counted as read.
 * @ids: the ids that have a handle on this file
 * @lock: guards @events, and the event lists and event counts of the ids on this file
 * @events: the unread events, oldest first
 * @readers: woken when an event arrives
 * @user: the user who opened the file; constant
 */
struct ucm_file {
	struct mutex read_lock;	/* described above */
	struct list_head ids;
	spinlock_t lock;	/* described above */
	struct list_head events;
	wait_queue_head_t readers;
	struct ucm_user *user;
};

extern const struct file_operations ucm_fops;

#endif /* RDMA_UCM_FILE_H */
