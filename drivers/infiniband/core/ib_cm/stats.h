/* SPDX-License-Identifier: GPL-2.0 */
/* Message counters, and the reporting of messages and failures. Nothing here needs a lock. */
#ifndef IB_CM_STATS_H
#define IB_CM_STATS_H

#include "device.h"

struct ibcm_id;
struct ibcm_rx;

void ibcm_counters_init(void);
int ibcm_counters_register(struct ibcm_port *port);
void ibcm_counters_unregister(struct ibcm_port *port);

static inline void ibcm_count_msg(struct ibcm_port *port, enum ibcm_counter counter,
				  enum ibcm_kind kind)
{
	atomic_long_inc(&port->counters[counter][kind]);
}

/*
 * In the functions that follow, @id is NULL if no id is concerned.
 *
 * This one tells the observer of a message. @is_retry means a retransmission if the message
 * was @sent, and otherwise a duplicate.
 */
void ibcm_report_message(const struct ibcm_id *id, enum ibcm_kind kind, bool sent, bool is_retry);

/* Counts an error that leaves the connection as it is, and that the consumer will not notice. */
void ibcm_count_error(const struct ibcm_id *id, enum cm_reason reason, int status);

/* Records why a call on the id has failed, or why its connection is about to fail. */
void ibcm_report_failure(const struct ibcm_id *id, enum cm_reason reason, int status);

/* Reports a failure and returns @status, for use in a return statement. */
static inline int ibcm_fail(const struct ibcm_id *id, enum cm_reason reason, int status)
{
	ibcm_report_failure(id, reason, status);
	return status;
}

/*
 * Reports a received message that reaches no consumer. The observer gets the details of a
 * REQ or SIDR REQ; any other message is only counted.
 */
void ibcm_report_refusal(const struct ibcm_rx *rx, enum cm_reason reason);

/* Reports that the DREQ of an orphan has had no answer so far. */
void ibcm_report_unanswered_dreq(const struct ibcm_id *id);

#endif /* IB_CM_STATS_H */
