// SPDX-License-Identifier: GPL-2.0
/* A model of a consumer of ib_cm, which checks the order of the events that it gets. */
#include <string.h>

#include "ib_consumer.h"

static struct consumer *consumers;

void consumers_start(struct consumer *new_consumers)
{
	consumers = new_consumers;
}

static void end(struct consumer *consumer, bool timewait_follows)
{
	require(!consumer->ended, "an exchange ends once");
	consumer->ended = true;
	consumer->awaits_timewait = timewait_follows;
	consumer->reply_due = OWES_NOTHING;
	consumer->connected = false;
	consumer->awaits_apr = false;
	consumer->disconnecting = false;
}

static void establish(struct consumer *consumer)
{
	require(!consumer->was_established, "a connection is established once");
	consumer->was_established = true;
	consumer->connected = !consumer->ended;
}

/* An event that was already queued when the consumer ended the exchange needs no response. */
static void owe_reply(struct consumer *consumer, enum reply_due reply_due)
{
	if (!consumer->ended)
		consumer->reply_due = reply_due;
}

void consumer_check_event(int id, enum ib_cm_event_type event)
{
	const struct consumer *consumer = &consumers[id];
	bool is_request = event == IB_CM_REQ_RECEIVED || event == IB_CM_SIDR_REQ_RECEIVED;

	note("enum ib_cm_event_type %d", event);
	require(consumer->owns != is_request, "a child's first event is its request, and no other");
	require(!consumer->had_final_event || event == IB_CM_TIMEWAIT_EXIT,
		"only TIMEWAIT_EXIT follows a final event");
	require(!consumer->had_timewait, "no event follows TIMEWAIT_EXIT");
}

void consumer_take_event(int id, enum ib_cm_event_type event)
{
	struct consumer *consumer = &consumers[id];

	switch (event) {
	case IB_CM_REQ_RECEIVED:
	case IB_CM_SIDR_REQ_RECEIVED:
		consumer->owns = true;
		owe_reply(consumer, event == IB_CM_REQ_RECEIVED ? OWES_REP : OWES_SIDR_REP);
		break;
	case IB_CM_REP_RECEIVED:
		owe_reply(consumer, OWES_RTU);
		break;
	case IB_CM_RTU_RECEIVED:
	case IB_CM_USER_ESTABLISHED:
		establish(consumer);
		break;
	case IB_CM_LAP_RECEIVED:
		require(consumer->reply_due != OWES_APR, "there is one proposal at a time");
		owe_reply(consumer, OWES_APR);
		break;
	case IB_CM_APR_RECEIVED:
	case IB_CM_LAP_ERROR:
		require(consumer->awaits_apr || consumer->ended, "a LAP has one outcome");
		consumer->awaits_apr = false;
		break;
	case IB_CM_DREQ_RECEIVED:
		require(consumer->reply_due != OWES_DREP, "a DREQ is reported once");
		consumer->connected = false;
		owe_reply(consumer, OWES_DREP);
		break;
	case IB_CM_REQ_ERROR:
	case IB_CM_REP_ERROR:
	case IB_CM_REJ_RECEIVED:
	case IB_CM_DREP_RECEIVED:
	case IB_CM_DREQ_ERROR:
	case IB_CM_SIDR_REP_RECEIVED:
	case IB_CM_SIDR_REQ_ERROR:
		end(consumer, event == IB_CM_DREP_RECEIVED || event == IB_CM_DREQ_ERROR);
		consumer->had_final_event = true;
		break;
	case IB_CM_TIMEWAIT_EXIT:
		require(consumer->ended, "timewait follows the end");
		consumer->awaits_timewait = false;
		consumer->had_timewait = true;
		break;
	default:
		break;
	}
}

void consumer_listen(void)
{
	consumers[LISTENER].owns = true;
	ib_create(LISTENER);
	require(ib_call(LISTENER, IBCM_LISTEN), "a new id can listen");
}

void consumer_ask(int id, enum ibcm_input input)
{
	consumers[id].owns = true;
	ib_create(id);
	require(ib_call(id, input), "a new id can ask");
}

void consumer_call(int id, enum ibcm_input input)
{
	struct consumer *consumer = &consumers[id];

	if (!ib_call(id, input))
		return;
	if (input == IBCM_SEND_REJ || input == IBCM_SEND_DREP || input == IBCM_SEND_SIDR_REP ||
	    input == IBCM_ABANDON)
		end(consumer, input == IBCM_SEND_DREP);
	else if (input == IBCM_SEND_RTU)
		establish(consumer);
	else if (input == IBCM_SEND_DREQ)
		consumer->disconnecting = true;
	else if (input == IBCM_SEND_LAP)
		consumer->awaits_apr = true;
}

/* Sends the response that is due. If it is too late and the call fails, an event must say why. */
void consumer_answer(int id)
{
	static const u8 answers[] = {
		[OWES_REP] = IBCM_SEND_REP,
		[OWES_RTU] = IBCM_SEND_RTU,
		[OWES_APR] = IBCM_SEND_APR,
		[OWES_DREP] = IBCM_SEND_DREP,
		[OWES_SIDR_REP] = IBCM_SEND_SIDR_REP,
	};
	struct consumer *consumer = &consumers[id];
	enum reply_due reply_due = consumer->reply_due;

	consumer->reply_due = OWES_NOTHING;
	consumer_call(id, answers[reply_due]);
}

void consumer_destroy(int id, bool silently)
{
	memset(&consumers[id], 0, sizeof(consumers[id]));
	ib_destroy(id, silently);
}

void consumer_check_rest(int id)
{
	const struct consumer *consumer = &consumers[id];

	if (!consumer->owns)
		return;
	require(!consumer->awaits_timewait, "TIMEWAIT_EXIT follows a disconnect");
	if (consumer->ended)
		return;
	require(consumer->connected && !consumer->disconnecting,
		"a consumer is connected and wants to be, or has been told of the end");
	require(!consumer->awaits_apr, "a LAP has an outcome");
	require(ib_cell(id, IBCM_SEND_DREQ)->verdict == IBCM_GO,
		"a consumer that seems to be connected can disconnect");
}
