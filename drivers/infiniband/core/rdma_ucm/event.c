// SPDX-License-Identifier: GPL-2.0
/*
 * Events: rdma_cm's handler queues them on a file, and GET_EVENT copies them to userspace. A
 * listener's backlog is enforced here, since it limits unread connect requests. With
 * WRITE_CM_EVENT, userspace queues events of its own.
 */
#include <linux/slab.h>
#include <rdma/ib_marshall.h>

#include "command.h"
#include "event.h"
#include "multicast.h"
#include "user.h"

/* How many connect requests one listener may hold beyond its backlog. */
#define UCM_MAX_HELD_REQUESTS 1024
/* An id with this many unread events of rdma_cm's cannot start another resolution. */
#define UCM_MAX_UNREAD_EVENTS 64

/**
 * struct ucm_event - an event that userspace has not read
 * @file_node: in the file's queue, unless this is a request that is held beyond the backlog
 * @id_node: in @id's list of events, or in its list of held requests
 * @id: the id that the event is counted for; for a connect request, the listener
 * @child: the new id of a connect request, which gets its handle when the event is read
 * @group: the multicast group that the event is about, if any
 * @written: userspace has written the event
 * @reply: what is copied to userspace
 *
 * The lists are under the file's lock; the rest is constant once the event is queued.
 */
struct ucm_event {
	struct list_head file_node;
	struct list_head id_node;
	struct ucm_id *id;
	struct ucm_id *child;
	struct ucm_group *group;
	bool written;
	struct rdma_ucm_event_resp reply;
};

static struct kmem_cache *ucm_event_cache;

int __init ucm_events_init(void)
{
	ucm_event_cache = kmem_cache_create_usercopy("rdma_ucm_event", sizeof(struct ucm_event), 0,
						     0, offsetof(struct ucm_event, reply),
						     sizeof_field(struct ucm_event, reply), NULL);
	return ucm_event_cache ? 0 : -ENOMEM;
}

void ucm_events_exit(void)
{
	kmem_cache_destroy(ucm_event_cache);
}

static void ucm_export_conn_param(const struct rdma_conn_param *param,
				  struct rdma_ucm_conn_param *reply)
{
	if (param->private_data_len)
		memcpy(reply->private_data, param->private_data, param->private_data_len);
	reply->private_data_len = param->private_data_len;
	reply->qp_num = param->qp_num;
	reply->srq = param->srq;
	reply->responder_resources = param->responder_resources;
	reply->initiator_depth = param->initiator_depth;
	reply->flow_control = param->flow_control;
	reply->retry_count = param->retry_count;
	reply->rnr_retry_count = param->rnr_retry_count;
}

static void ucm_export_ud_param(struct ib_device *device, struct rdma_ud_param *param,
				struct rdma_ucm_ud_param *reply)
{
	if (param->private_data_len)
		memcpy(reply->private_data, param->private_data, param->private_data_len);
	reply->private_data_len = param->private_data_len;
	reply->qp_num = param->qp_num;
	reply->qkey = param->qkey;
	ib_copy_ah_attr_to_user(device, &reply->ah_attr, &param->ah_attr);
}

static struct ucm_event *ucm_event_alloc(struct ucm_id *id, u32 type, int status, gfp_t gfp)
{
	struct ucm_event *event = kmem_cache_zalloc(ucm_event_cache, gfp);

	if (!event)
		return NULL;
	atomic_inc(&id->user->events);
	INIT_LIST_HEAD(&event->file_node);
	event->id = id;
	event->reply.uid = id->uid;
	event->reply.id = id->handle;
	event->reply.event = type;
	event->reply.status = status;
	return event;
}

static struct ucm_event *ucm_event_from_cm(struct ucm_id *id, struct rdma_cm_id *cm_id,
					   struct rdma_cm_event *cm_event, gfp_t gfp)
{
	struct ucm_event *event = ucm_event_alloc(id, cm_event->event, cm_event->status, gfp);

	if (!event)
		return NULL;
	event->reply.ece = cm_event->ece;
	/*
	 * Userspace decodes a request by its listener's QP type. iWARP does not check that the
	 * new id has the same type, so go by the listener's here too.
	 */
	if (id->cm_id->qp_type == IB_QPT_UD)
		ucm_export_ud_param(cm_id->device, &cm_event->param.ud, &event->reply.param.ud);
	else
		ucm_export_conn_param(&cm_event->param.conn, &event->reply.param.conn);
	return event;
}

static void ucm_event_free(struct ucm_event *event)
{
	atomic_dec(&event->id->user->events);
	kmem_cache_free(ucm_event_cache, event);
}

static void ucm_event_enqueue(struct ucm_file *file, struct ucm_event *event)
{
	lockdep_assert_held(&file->lock);
	list_add_tail(&event->file_node, &file->events);
	list_add_tail(&event->id_node, &event->id->events);
	event->id->cm_events_unread += !event->written;
}

static void ucm_event_dequeue(struct ucm_file *file, struct ucm_event *event)
{
	lockdep_assert_held(&file->lock);
	list_del(&event->file_node);
	list_del(&event->id_node);
	event->id->cm_events_unread -= !event->written;
}

/* Returns NONE if the request was queued, REQUEST_HELD if it is held, or else BACKLOG_FULL. */
static enum cm_reason ucm_enqueue_request(struct ucm_id *listener, struct ucm_event *event)
{
	struct rdma_backlog *backlog = &listener->extras->backlog;
	enum cm_reason reason = CM_REASON_NONE;
	struct ucm_file *file = listener->file;

	spin_lock(&file->lock);
	if (backlog->waiting < backlog->limit) {
		ucm_event_enqueue(file, event);
	} else if (backlog->waiting - backlog->limit < UCM_MAX_HELD_REQUESTS &&
		   ucm_user_may_hold_request(listener->user)) {
		reason = CM_REASON_REQUEST_HELD;
		list_add_tail(&event->id_node, &listener->extras->held);
	} else {
		reason = CM_REASON_BACKLOG_FULL;
	}
	if (reason != CM_REASON_BACKLOG_FULL)
		WRITE_ONCE(backlog->waiting, backlog->waiting + 1);
	spin_unlock(&file->lock);
	wake_up_interruptible(&file->readers);
	return reason;
}

/* Allocate the new id and its event. Returns NONE, REQUEST_HELD or why the request is refused. */
static enum cm_reason ucm_admit_request(struct ucm_id *listener, struct rdma_cm_id *cm_id,
					struct rdma_cm_event *cm_event)
{
	enum cm_reason reason = CM_REASON_NO_MEMORY;
	struct ucm_id *child;
	struct ucm_event *event;

	if (!ucm_user_may_add_event(listener->user))
		return CM_REASON_TOO_MANY_EVENTS;
	child = ucm_id_alloc(listener->user, &reason);
	if (!child)
		return reason;
	event = ucm_event_from_cm(listener, cm_id, cm_event, GFP_KERNEL);
	if (event) {
		child->cm_id = cm_id;
		cm_id->context = child;
		event->child = child;
		reason = ucm_enqueue_request(listener, event);
		if (!reason || reason == CM_REASON_REQUEST_HELD)
			return reason;
		ucm_event_free(event);
	}
	ucm_id_put(child);
	return reason;
}

static int ucm_handle_connect_request(struct rdma_cm_id *cm_id, struct rdma_cm_event *cm_event)
{
	struct ucm_id *listener = cm_id->context;
	enum cm_reason reason = ucm_admit_request(listener, cm_id, cm_event);
	int ret;

	if (reason == CM_REASON_REQUEST_HELD)
		rdma_note_request_held(cm_id);
	if (!reason || reason == CM_REASON_REQUEST_HELD)
		return 0;
	/*
	 * With ENOMEM, ib_cm leaves the REQ unanswered, so that the peer retransmits it. Any
	 * other errno rejects the request.
	 */
	ret = reason == CM_REASON_NO_MEMORY || reason == CM_REASON_BACKLOG_FULL ? -ENOMEM : -EDQUOT;
	trace_ucm_failure(listener, reason, ret);
	rdma_note_failure(cm_id, reason, 0);
	return ret;
}

/*
 * The network can cause any number of UNREACHABLE and ADDR_CHANGE events. To bound the queue,
 * such an event is dropped if the id's last unread event is of the same type.
 */
static bool ucm_event_duplicates_last(struct ucm_id *id, const struct ucm_event *event)
{
	u32 type = event->reply.event;

	return (type == RDMA_CM_EVENT_UNREACHABLE || type == RDMA_CM_EVENT_ADDR_CHANGE) &&
	       !list_empty(&id->events) &&
	       list_last_entry(&id->events, struct ucm_event, id_node)->reply.event == type;
}

int ucm_check_user_event_limit(struct ucm_id *id)
{
	if (!ucm_user_may_add_event(id->user))
		return ucm_fail_id(id, CM_REASON_TOO_MANY_EVENTS, -ENOBUFS);
	return 0;
}

/*
 * Check the limits of both the user and the id. Userspace can retry a failed resolution for ever,
 * and each try queues an event.
 */
int ucm_check_event_limits(struct ucm_id *id)
{
	int ret = ucm_check_user_event_limit(id);
	u32 unread;

	if (ret)
		return ret;
	spin_lock(&id->file->lock);
	unread = id->cm_events_unread;
	spin_unlock(&id->file->lock);
	return unread < UCM_MAX_UNREAD_EVENTS ?
		       0 :
		       ucm_fail_id(id, CM_REASON_TOO_MANY_UNREAD, -ENOBUFS);
}

static void ucm_queue_cm_event(struct ucm_id *id, struct rdma_cm_id *cm_id,
			       struct rdma_cm_event *cm_event)
{
	bool is_multicast = cm_event->event == RDMA_CM_EVENT_MULTICAST_JOIN ||
			cm_event->event == RDMA_CM_EVENT_MULTICAST_ERROR;
	/* This must not fail: nothing would raise the event again, and userspace would hang. */
	struct ucm_event *event = ucm_event_from_cm(id, cm_id, cm_event, GFP_KERNEL | __GFP_NOFAIL);
	struct ucm_file *file = id->file;

	if (is_multicast) {
		event->group = (struct ucm_group *)cm_event->param.ud.private_data;
		event->reply.uid = event->group->uid;
		event->reply.id = event->group->handle;
	}
	spin_lock(&file->lock);
	if (ucm_event_duplicates_last(id, event))
		ucm_event_free(event);
	else
		ucm_event_enqueue(file, event);
	spin_unlock(&file->lock);
	wake_up_interruptible(&file->readers);
}

int ucm_event_handler(struct rdma_cm_id *cm_id, struct rdma_cm_event *cm_event)
{
	struct ucm_id *id = cm_id->context;

	if (cm_event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		return ucm_handle_connect_request(cm_id, cm_event);
	/* Do this before queueing the event, so that its reader finds the id's commands failing. */
	if (cm_event->event == RDMA_CM_EVENT_DEVICE_REMOVAL)
		ucm_id_defer_release(id);
	/*
	 * Until it has accepted the id, userspace has no cookie by which to recognize its events.
	 */
	if (id->reports_events)
		ucm_queue_cm_event(id, cm_id, cm_event);
	else if (cm_event->event == RDMA_CM_EVENT_REJECTED)
		WRITE_ONCE(id->peer_withdrew, true);
	return 0;
}

#ifdef CM_WITH_USER_EVENTS
/*
 * An id without unread events may always get one. Otherwise the user's other programs could keep
 * a thread from being woken, or librdmacm from reporting the end of a lookup.
 */
static bool ucm_may_write_event(struct ucm_id *id)
{
	bool all_read;

	spin_lock(&id->file->lock);
	all_read = list_empty(&id->events);
	spin_unlock(&id->file->lock);
	return all_read || ucm_user_may_write_event(id->user);
}

/* Returns false if the device has gone. The handler lock keeps DEVICE_REMOVAL the last event. */
static bool ucm_queue_written_event(struct ucm_id *id, struct ucm_event *event)
{
	struct ucm_file *file = id->file;
	bool device_gone;

	rdma_lock_handler(id->cm_id);
	device_gone = id->device_gone;
	if (!device_gone) {
		spin_lock(&file->lock);
		ucm_event_enqueue(file, event);
		spin_unlock(&file->lock);
		wake_up_interruptible(&file->readers);
	}
	rdma_unlock_handler(id->cm_id);
	return !device_gone;
}

int ucm_write_cm_event(struct ucm_command *command)
{
	const struct rdma_ucm_write_cm_event *write = &command->in.write_cm_event;
	struct ucm_id *id = command->id;
	struct ucm_event *event;

	if (write->event != RDMA_CM_EVENT_USER && write->event != RDMA_CM_EVENT_INTERNAL)
		return ucm_fail_id(id, CM_REASON_BAD_VALUE, -EINVAL);
	/* Only an accept changes this, and that is a command too. */
	if (!id->reports_events)
		return ucm_fail_id(id, CM_REASON_WRONG_STATE, -EINVAL);
	if (!ucm_may_write_event(id))
		return ucm_fail_id(id, CM_REASON_TOO_MANY_WRITTEN, -ENOBUFS);
	event = ucm_event_alloc(id, write->event, write->status, GFP_KERNEL_ACCOUNT);
	if (!event)
		return ucm_fail_id(id, CM_REASON_NO_MEMORY, -ENOMEM);
	event->written = true;
	memcpy(&event->reply.param, &write->param.arg, sizeof(write->param.arg));
	if (!ucm_queue_written_event(id, event)) {
		ucm_event_free(event);
		return ucm_fail_command(id, CM_REASON_DEVICE_REMOVED, -ENXIO);
	}
	trace_ucm_write_event(id, write->event, write->status, write->param.arg);
	return 0;
}
#endif

/* Returns with the read_lock held, which keeps the event at the head of the queue. */
static struct ucm_event *ucm_wait_for_event(struct ucm_file *file, bool nonblocking)
{
	struct ucm_event *event;

	for (;;) {
		if (mutex_lock_interruptible(&file->read_lock))
			return ERR_PTR(-ERESTARTSYS);
		spin_lock(&file->lock);
		event = list_first_entry_or_null(&file->events, struct ucm_event, file_node);
		spin_unlock(&file->lock);
		if (event)
			return event;
		mutex_unlock(&file->read_lock);

		if (nonblocking)
			return ERR_PTR(-EAGAIN);
		if (wait_event_interruptible(file->readers, !list_empty(&file->events)))
			return ERR_PTR(-ERESTARTSYS);
	}
}

/* For a connect request, this also gives the new id its handle. */
static int ucm_event_copy_to_user(struct ucm_command *command, struct ucm_event *event)
{
	size_t len = min_t(size_t, command->out_len, sizeof(event->reply));
	struct ucm_id *child = event->child;
	int ret;

	if (!child)
		return ucm_copy_reply(command->in.response, &event->reply, len);
	ret = ucm_handle_reserve(child);
	if (ret)
		return ret;
	ucm_id_charge(child);
	event->reply.id = child->handle;
	ret = ucm_copy_reply(command->in.response, &event->reply, len);
	if (ret)
		ucm_handle_cancel(child);
	else
		ucm_handle_publish(child, command->file);
	return ret;
}

static void ucm_free_unread_events(struct list_head *unread)
{
	struct ucm_event *event, *next;

	list_for_each_entry_safe(event, next, unread, id_node) {
		if (event->child) {
			ucm_id_release(event->child);
			ucm_id_put(event->child);
		}
		ucm_event_free(event);
	}
}

/*
 * Userspace has read a request, so queue the oldest held request in its place. Held requests that
 * the peer has withdrawn are moved to @withdrawn, for the caller to free.
 */
static void ucm_release_backlog_slot(struct ucm_id *listener, struct list_head *withdrawn)
{
	struct rdma_backlog *backlog = &listener->extras->backlog;
	struct ucm_event *held, *next;

	WRITE_ONCE(backlog->waiting, backlog->waiting - 1);
	list_for_each_entry_safe(held, next, &listener->extras->held, id_node) {
		if (READ_ONCE(held->child->peer_withdrew)) {
			WRITE_ONCE(backlog->waiting, backlog->waiting - 1);
			list_move_tail(&held->id_node, withdrawn);
			continue;
		}
		list_del(&held->id_node);
		ucm_event_enqueue(listener->file, held);
		wake_up_interruptible(&listener->file->readers);
		return;
	}
}

static void ucm_event_mark_read(struct ucm_file *file, struct ucm_event *event)
{
	struct ucm_id *id = event->id;
	LIST_HEAD(withdrawn);

	spin_lock(&file->lock);
	ucm_event_dequeue(file, event);
	WRITE_ONCE(id->events_read, id->events_read + 1);
	if (event->group)
		event->group->events_read++;
	if (event->child)
		ucm_release_backlog_slot(id, &withdrawn);
	spin_unlock(&file->lock);
	ucm_event_free(event);
	ucm_free_unread_events(&withdrawn);
}

int ucm_get_event(struct ucm_command *command)
{
	struct ucm_event *event = ucm_wait_for_event(command->file, command->nonblocking);
	int ret;

	if (IS_ERR(event))
		return PTR_ERR(event);
	ret = ucm_event_copy_to_user(command, event);
	if (!ret)
		ucm_event_mark_read(command->file, event);
	mutex_unlock(&command->file->read_lock);
	return ret;
}

/*
 * Drop all unread events of the id, or those of @only_group if that is not NULL. The caller has
 * made sure that no more of them can arrive.
 */
void ucm_events_discard(struct ucm_id *id, struct ucm_group *only_group)
{
	struct ucm_file *file = id->file;
	struct ucm_event *event, *next;
	LIST_HEAD(unread);

	lockdep_assert_held(&file->read_lock);
	spin_lock(&file->lock);
	list_for_each_entry_safe(event, next, &id->events, id_node) {
		if (only_group && event->group != only_group)
			continue;
		ucm_event_dequeue(file, event);
		list_add_tail(&event->id_node, &unread);
	}
	if (!only_group && id->extras)
		list_splice_tail_init(&id->extras->held, &unread);
	spin_unlock(&file->lock);
	ucm_free_unread_events(&unread);
}

/*
 * Move the id's unread events from @from to the id's new file. The caller holds the read_lock of
 * both files, and the handler lock.
 */
void ucm_events_move(struct ucm_id *id, struct ucm_file *from)
{
	struct ucm_file *to = id->file;
	struct ucm_event *event;
	LIST_HEAD(moving);

	spin_lock(&from->lock);
	list_for_each_entry(event, &id->events, id_node)
		list_move_tail(&event->file_node, &moving);
	spin_unlock(&from->lock);

	spin_lock(&to->lock);
	list_splice_tail(&moving, &to->events);
	spin_unlock(&to->lock);
	wake_up_interruptible(&to->readers);
}
