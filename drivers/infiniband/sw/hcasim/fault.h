/* SPDX-License-Identifier: GPL-2.0 */
/* Fault injection: rules that drop, duplicate, delay or reorder received packets. */
#ifndef HCASIM_FAULT_H
#define HCASIM_FAULT_H

#include "hcasim.h"

#define HCASIM_ANY	(-1)

enum hcasim_action {
	HCASIM_OFF,
	HCASIM_COUNT,
	HCASIM_DROP,
	HCASIM_DUPLICATE,
	HCASIM_DELAY,
	HCASIM_REORDER,
};

/* One rule for the packets that arrive at HCAs. hcasim_lock guards every field. */
struct hcasim_fault {
	struct list_head list;
	enum hcasim_action action;
	int delay_ms;

	/*
	 * What a packet must match; each may be HCASIM_ANY. Only MADs match, unless @opcode
	 * is set.
	 */
	int class;
	int attribute;
	int method;
	int opcode;
	int slid;
	int dlid;
	/* If set, @attribute also matches the early copy of a CM message. */
	int copies;
	/* The name of the receiving HCA; empty for any. */
	char hca[IB_DEVICE_NAME_MAX];

	/* Of the packets that match, the first @skip are left alone and the next @count are hit. */
	int skip;
	int count;
	u64 matches;
	u64 hits;

	struct list_head held;
	struct delayed_work timer;
};

void hcasim_fault_add(struct hcasim_fault *fault);
void hcasim_fault_remove(struct hcasim_fault *fault);

/* These need hcasim_lock. */
void hcasim_fault_set_action(struct hcasim_fault *fault, enum hcasim_action action);
void hcasim_faults_apply(struct hcasim_port *port, struct sk_buff *skb,
			 const struct hcasim_packet *pkt);
void hcasim_faults_purge_port(struct hcasim_port *port);

#endif /* HCASIM_FAULT_H */
