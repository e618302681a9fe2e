// SPDX-License-Identifier: GPL-2.0
/*
 * Statistics and failure reports: the message counters in each port's sysfs directory, the
 * tracepoint for failures, and the calls to the observer, through which rdma_cm learns of
 * messages and failures.
 */
#include <cm_common/observer.h>
#include <compat/ib_core.h>
#include <rdma/ib_sysfs.h>

#include "codec.h"
#include "id.h"
#include "peer.h"
#include "rx.h"
#include "stats.h"
#include "trace.h"

struct ibcm_counter_file {
	struct ib_port_attribute attr;
	enum ibcm_counter counter;
	enum ibcm_kind kind;
};

/* Written once, at load. Both pointer arrays end with NULL. */
static struct ibcm_counter_directory {
	struct attribute_group group;
	struct ibcm_counter_file files[IBCM_KINDS - IBCM_REQ];
	struct attribute *attrs[IBCM_KINDS - IBCM_REQ + 1];
} ibcm_counter_dirs[IBCM_COUNTERS] = {
	[IBCM_TX_MSGS].group.name = "cm_tx_msgs",
	[IBCM_TX_RETRIES].group.name = "cm_tx_retries",
	[IBCM_RX_MSGS].group.name = "cm_rx_msgs",
	[IBCM_RX_DUPLICATES].group.name = "cm_rx_duplicates",
};

static const struct attribute_group *ibcm_counter_groups[IBCM_COUNTERS + 1];

static ssize_t ibcm_counter_show(struct ib_device *ibdev, u32 port_num,
				 struct ib_port_attribute *attr, char *buf)
{
	struct ibcm_counter_file *file = container_of(attr, struct ibcm_counter_file, attr);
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
		struct ibcm_counter_directory *directory = &ibcm_counter_dirs[counter];

		for (i = 0; i < ARRAY_SIZE(directory->files); i++) {
			struct ibcm_counter_file *file = &directory->files[i];

			file->counter = counter;
			file->kind = IBCM_REQ + i;
			sysfs_attr_init(&file->attr.attr);
			file->attr.attr.name = ibcm_kind_name(file->kind);
			file->attr.attr.mode = 0444;
			file->attr.show = ibcm_counter_show;
			directory->attrs[i] = &file->attr.attr;
		}
		directory->group.attrs = directory->attrs;
		ibcm_counter_groups[counter] = &directory->group;
	}
}

int ibcm_counters_register(struct ibcm_port *port)
{
	return ib_port_register_client_groups(port->dev->ibdev, port->num, ibcm_counter_groups);
}

void ibcm_counters_unregister(struct ibcm_port *port)
{
	ib_port_unregister_client_groups(port->dev->ibdev, port->num, ibcm_counter_groups);
}

/* The observer that rdma_cm has registered, or NULL. */

static const struct cm_observer __rcu *ibcm_observer;

void ib_cm_set_observer(const struct cm_observer *new)
{
	rcu_assign_pointer(ibcm_observer, new);
	if (!new)
		synchronize_rcu_expedited();
}
EXPORT_SYMBOL_GPL(ib_cm_set_observer);

void ib_cm_set_tag(struct ib_cm_id *cm_id, u64 tag)
{
	/* The observer looks up its own id by the tag, and must find that id fully initialised. */
	smp_wmb();
	WRITE_ONCE(to_ibcm_id(cm_id)->tag, tag);
}
EXPORT_SYMBOL_GPL(ib_cm_set_tag);

u8 ib_cm_get_retransmits(struct ib_cm_id *cm_id, bool *mra_received)
{
	struct ibcm_id *id = to_ibcm_id(cm_id);

	/* This is only for display, so a stale value does no harm. */
	*mra_received = !READ_ONCE(id->is_listener) && data_race(id->retransmit.mra_received);
	return READ_ONCE(id->retransmit_count);
}
EXPORT_SYMBOL_GPL(ib_cm_get_retransmits);

unsigned long ib_cm_get_last_answer(struct ib_cm_id *cm_id)
{
	unsigned long answer = 0, hello = 0;
	struct ibcm_peer *peer;

	rcu_read_lock();
	peer = READ_ONCE(to_ibcm_id(cm_id)->peer);
	if (peer) {
		answer = data_race(peer->answered_at); /* only for display */
		hello = data_race(peer->hello.confirmed ? peer->hello.updated : 0); /* likewise */
	}
	rcu_read_unlock();
	return !answer || (hello && time_after(hello, answer)) ? hello : answer;
}
EXPORT_SYMBOL_GPL(ib_cm_get_last_answer);

static u64 ibcm_id_tag(const struct ibcm_id *id)
{
	return id ? READ_ONCE(id->tag) : 0;
}

void ibcm_count_error(const struct ibcm_id *id, enum cm_reason reason, int status)
{
	trace_icm_failure(id, reason, status);
	cm_observe(ibcm_observer, count, ibcm_id_tag(id), reason);
}

void ibcm_report_failure(const struct ibcm_id *id, enum cm_reason reason, int status)
{
	/*
	 * If the id is destroyed just after this check, the observer gets a tag that it no
	 * longer knows, which is harmless.
	 */
	if (!id || data_race(id->orphan)) {
		ibcm_count_error(id, reason, status);
		return;
	}
	trace_icm_failure(id, reason, status);
	cm_observe(ibcm_observer, failed, ibcm_id_tag(id), reason, status);
}

void ibcm_report_unanswered_dreq(const struct ibcm_id *id)
{
	u64 tag = ibcm_id_tag(id);

	if (tag)
		cm_observe(ibcm_observer, unanswered, tag);
}

void ibcm_report_refusal(const struct ibcm_rx *rx, enum cm_reason reason)
{
	const struct ibcm_msg *msg = &rx->msg;
	struct cm_refusal refusal = {
		.device = rx->sender.port->dev->ibdev,
		.port_num = rx->sender.port->num,
		.gid = rx->reply_path.ah.grh.sgid_attr,
		.service_id = msg->kind == IBCM_REQ ? msg->req.service_id :
						      msg->sidr_req.service_id,
		.private_data = msg->data,
		.reason = reason,
	};

	if (!ibcm_rx_is_request(rx)) {
		ibcm_count_error(NULL, reason, 0);
		return;
	}
	trace_icm_failure(rx->child, reason, 0);
	cm_observe(ibcm_observer, refused, &refusal);
}

void ibcm_report_message(const struct ibcm_id *id, enum ibcm_kind kind, bool sent, bool is_retry)
{
	u64 tag = ibcm_id_tag(id);

	if (tag)
		cm_observe(ibcm_observer, message, tag, ibcm_kind_name(kind), sent, is_retry);
}
