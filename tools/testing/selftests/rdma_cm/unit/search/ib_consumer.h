/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a consumer of ib_cm has been told, and which response it owes. That is derived from
 * its events and calls, and never from the id's state. Each search decides when the
 * consumer acts.
 */
#ifndef IB_CONSUMER_H
#define IB_CONSUMER_H

#include "ib_model.h"

enum reply_due {
	OWES_NOTHING,
	OWES_REP,
	OWES_RTU,
	OWES_APR,
	OWES_DREP,
	OWES_SIDR_REP,
};

/* An exchange ends once: by a final event, or by the consumer's own REJ, DREP or SIDR reply. */
struct consumer {
	u16 owns:1;
	u16 reply_due:3;
	u16 connected:1;
	u16 was_established:1;
	u16 awaits_apr:1;
	u16 disconnecting:1;
	u16 ended:1;
	u16 had_final_event:1;
	u16 awaits_timewait:1;
	u16 had_timewait:1;
};

/* @consumers has an entry for each id, and is part of the world. */
void consumers_start(struct consumer *consumers);

/* Both functions check the order of events, as far as they can. */
void consumer_check_event(int id, enum ib_cm_event_type event);
void consumer_take_event(int id, enum ib_cm_event_type event);

void consumer_listen(void);
void consumer_ask(int id, enum ibcm_input input);
void consumer_call(int id, enum ibcm_input input);
void consumer_answer(int id);
void consumer_destroy(int id, bool silently);
void consumer_check_rest(int id);

#endif /* IB_CONSUMER_H */
