// SPDX-License-Identifier: GPL-2.0
/* Fault injection between a port and its QPs: dropping, duplicating and delaying packets. */

#include "fault.h"

/* Our ib_cm sets these bits in the attribute id of an early retransmission. */
#define EARLY_COPY	0xff00

struct held_packet {
	struct list_head list;
	struct hcasim_port *port;
	struct sk_buff *skb;
	struct hcasim_packet pkt;
	unsigned long due;
};

/* All rules, oldest first. hcasim_lock guards the list. */
static LIST_HEAD(faults);

static void hcasim_held_packet_free(struct held_packet *held)
{
	list_del(&held->list);
	consume_skb(held->skb);
	kfree(held);
}

static void hcasim_held_packet_deliver(struct held_packet *held)
{
	hcasim_port_accept(held->port, &held->pkt);
	hcasim_held_packet_free(held);
}

static void hcasim_fault_delay_work(struct work_struct *work)
{
	struct hcasim_fault *fault = container_of(work, struct hcasim_fault, timer.work);
	struct held_packet *held, *next;
	unsigned long now;

	mutex_lock(&hcasim_lock);
	now = jiffies;
	list_for_each_entry_safe(held, next, &fault->held, list) {
		if (fault->action != HCASIM_DELAY)
			break;
		if (time_before(now, held->due)) {
			queue_delayed_work(hcasim_wq, &fault->timer, held->due - now);
			break;
		}
		hcasim_held_packet_deliver(held);
	}
	mutex_unlock(&hcasim_lock);
}

static void hcasim_fault_hold_packet(struct hcasim_fault *fault, struct hcasim_port *port,
				     struct sk_buff *skb, const struct hcasim_packet *pkt)
{
	struct held_packet *held = kmalloc(sizeof(*held), GFP_NOIO);
	unsigned long delay = msecs_to_jiffies(fault->delay_ms) + 1;

	if (!held)
		return;
	held->port = port;
	held->skb = skb_get(skb);
	held->pkt = *pkt;
	held->due = jiffies + delay;
	list_add_tail(&held->list, &fault->held);
	if (fault->action == HCASIM_DELAY)
		queue_delayed_work(hcasim_wq, &fault->timer, delay);
}

/* Delivers the packets that the rule holds. Any action but "off" also resets its counters. */
void hcasim_fault_set_action(struct hcasim_fault *fault, enum hcasim_action action)
{
	struct held_packet *held, *next;

	list_for_each_entry_safe(held, next, &fault->held, list)
		hcasim_held_packet_deliver(held);
	cancel_delayed_work(&fault->timer);
	fault->action = action;
	if (action != HCASIM_OFF) {
		fault->matches = 0;
		fault->hits = 0;
	}
}

void hcasim_fault_add(struct hcasim_fault *fault)
{
	*fault = (struct hcasim_fault) {
		.class = HCASIM_ANY,
		.attribute = HCASIM_ANY,
		.method = HCASIM_ANY,
		.opcode = HCASIM_ANY,
		.slid = HCASIM_ANY,
		.dlid = HCASIM_ANY,
		.copies = 1,
		.count = HCASIM_ANY,
	};
	INIT_LIST_HEAD(&fault->held);
	INIT_DELAYED_WORK(&fault->timer, hcasim_fault_delay_work);
	mutex_lock(&hcasim_lock);
	list_add_tail(&fault->list, &faults);
	mutex_unlock(&hcasim_lock);
}

void hcasim_fault_remove(struct hcasim_fault *fault)
{
	mutex_lock(&hcasim_lock);
	hcasim_fault_set_action(fault, HCASIM_OFF);
	list_del(&fault->list);
	mutex_unlock(&hcasim_lock);
	cancel_delayed_work_sync(&fault->timer);
}

static bool hcasim_fault_field_matches(int wanted, int value)
{
	return wanted == HCASIM_ANY || wanted == value;
}

static bool hcasim_fault_attribute_matches(const struct hcasim_fault *fault,
					   const struct ib_mad_hdr *mad)
{
	u16 attribute = be16_to_cpu(mad->attr_id);

	if (hcasim_fault_field_matches(fault->attribute, attribute))
		return true;
	return fault->copies && mad->mgmt_class == IB_MGMT_CLASS_CM &&
	       attribute == (fault->attribute | EARLY_COPY);
}

static bool hcasim_fault_matches(const struct hcasim_fault *fault, const struct hcasim_port *port,
				 const struct hcasim_packet *pkt)
{
	const struct ib_mad_hdr *mad = (const struct ib_mad_hdr *)pkt->payload;

	if (!hcasim_fault_field_matches(fault->opcode, pkt->opcode) ||
	    !hcasim_fault_field_matches(fault->slid, pkt->slid) ||
	    !hcasim_fault_field_matches(fault->dlid, pkt->dlid) ||
	    (fault->hca[0] && strcmp(fault->hca, port->hca->node.name)))
		return false;
	if (hcasim_is_mad(pkt))
		return hcasim_fault_field_matches(fault->class, mad->mgmt_class) &&
		       hcasim_fault_field_matches(fault->method, mad->method) &&
		       hcasim_fault_attribute_matches(fault, mad);
	return fault->opcode != HCASIM_ANY && fault->class == HCASIM_ANY &&
	       fault->method == HCASIM_ANY && fault->attribute == HCASIM_ANY;
}

static bool hcasim_fault_triggers(struct hcasim_fault *fault, const struct hcasim_port *port,
				  const struct hcasim_packet *pkt)
{
	if (fault->action == HCASIM_OFF || !hcasim_fault_matches(fault, port, pkt) ||
	    ++fault->matches <= fault->skip ||
	    (fault->count != HCASIM_ANY && fault->hits >= fault->count))
		return false;
	fault->hits++;
	return true;
}

/* Does @pkt overtake @held? It must be for the same QP and, if both are MADs, of the same class. */
static bool hcasim_packet_overtakes(const struct held_packet *held, const struct hcasim_port *port,
				    const struct hcasim_packet *pkt)
{
	const size_t class = offsetof(struct ib_mad_hdr, mgmt_class);

	if (held->port != port || held->pkt.dest_qp != pkt->dest_qp)
		return false;
	return !hcasim_is_mad(pkt) || !hcasim_is_mad(&held->pkt) ||
	       held->pkt.payload[class] == pkt->payload[class];
}

static void hcasim_fault_pass_packet(struct hcasim_port *port, const struct hcasim_packet *pkt)
{
	struct held_packet *held, *next;
	struct hcasim_fault *fault;

	hcasim_port_accept(port, pkt);
	list_for_each_entry(fault, &faults, list) {
		if (fault->action != HCASIM_REORDER)
			continue;
		list_for_each_entry_safe(held, next, &fault->held, list)
			if (hcasim_packet_overtakes(held, port, pkt))
				hcasim_held_packet_deliver(held);
	}
}

/*
 * Applies the oldest rule that triggers. A rule that only counts lets the later rules see
 * the packet.
 */
void hcasim_faults_apply(struct hcasim_port *port, struct sk_buff *skb,
			 const struct hcasim_packet *pkt)
{
	struct hcasim_fault *fault;

	list_for_each_entry(fault, &faults, list) {
		if (!hcasim_fault_triggers(fault, port, pkt) || fault->action == HCASIM_COUNT)
			continue;
		if (fault->action == HCASIM_DUPLICATE) {
			hcasim_port_accept(port, pkt);
			break;
		}
		if (fault->action != HCASIM_DROP)
			hcasim_fault_hold_packet(fault, port, skb, pkt);
		return;
	}
	hcasim_fault_pass_packet(port, pkt);
}

void hcasim_faults_purge_port(struct hcasim_port *port)
{
	struct held_packet *held, *next;
	struct hcasim_fault *fault;

	list_for_each_entry(fault, &faults, list)
		list_for_each_entry_safe(held, next, &fault->held, list)
			if (held->port == port)
				hcasim_held_packet_free(held);
}
