// SPDX-License-Identifier: GPL-2.0
/*
 * When a job starts, every host asks the SA for a path to every other. Sent at once, those
 * queries overrun the 512 receive buffers of the SA's port, and the lost ones wait for ib_core's
 * retransmission. So a port begins with a small burst, and each response lets it send two more,
 * as in TCP's slow start. Queries then arrive at no more than twice the rate at which the SA
 * answers, and N of them take only log2(N) round trips.
 *
 * Queries that get no response must not block the others. So silence renews the burst, and no
 * query is held for longer than ib_core would take to retransmit it had it been lost.
 */
#include "../event.h"
#include "sa_pacer.h"

#define BURST			2U
#define CREDIT_PER_RESPONSE	2
#define REFILL_INTERVAL		msecs_to_jiffies(100)
/* ib_core retransmits a query this many times within its timeout. */
#define SA_RETRIES		10

static struct rcm_paced_query *rcm_sa_pacer_first(struct rcm_sa_pacer *pacer)
{
	return rb_entry_safe(rb_first_cached(&pacer->held), struct rcm_paced_query, node);
}

static bool rcm_paced_query_is_earlier(struct rb_node *a, const struct rb_node *b)
{
	return time_before(rb_entry(a, struct rcm_paced_query, node)->due,
			   rb_entry(b, struct rcm_paced_query, node)->due);
}

static bool rcm_sa_pacer_take_credit(struct rcm_sa_pacer *pacer)
{
	unsigned long now = jiffies;

	if (!time_in_range_open(now, pacer->refill_at - REFILL_INTERVAL, pacer->refill_at)) {
		pacer->credit = max(pacer->credit, BURST);
		pacer->refill_at = now + REFILL_INTERVAL;
	}
	if (!pacer->credit)
		return false;
	pacer->credit--;
	return true;
}

/* Call this after each change of the credit or of the held queries. */
static void rcm_sa_pacer_schedule(struct rcm_sa_pacer *pacer)
{
	struct rcm_paced_query *first = rcm_sa_pacer_first(pacer);
	unsigned long now = jiffies;
	long delay;

	lockdep_assert_held(&pacer->lock);
	if (!first) {
		/* Credit that is saved up would allow a large burst later. */
		pacer->credit = min(pacer->credit, BURST);
		return;
	}
	delay = pacer->credit ? 0 : min_t(long, first->due - now, pacer->refill_at - now);
	mod_delayed_work(rcm_wq, &pacer->work, max(delay, 0L));
}

static void rcm_sa_pacer_unlink(struct rcm_sa_pacer *pacer, struct rcm_paced_query *query)
{
	rb_erase_cached(&query->node, &pacer->held);
	RB_CLEAR_NODE(&query->node);
}

static void rcm_sa_pacer_work(struct work_struct *work)
{
	struct rcm_sa_pacer *pacer = container_of(work, struct rcm_sa_pacer, work.work);
	struct rcm_paced_query *query;

	spin_lock(&pacer->lock);
	while ((query = rcm_sa_pacer_first(pacer)) &&
	       (rcm_sa_pacer_take_credit(pacer) || time_after_eq(jiffies, query->due))) {
		rcm_sa_pacer_unlink(pacer, query);
		spin_unlock(&pacer->lock);
		pacer->send(query);
		cond_resched();
		spin_lock(&pacer->lock);
	}
	rcm_sa_pacer_schedule(pacer);
	spin_unlock(&pacer->lock);
}

void rcm_sa_pacer_init(struct rcm_sa_pacer *pacer, void (*send)(struct rcm_paced_query *query))
{
	pacer->send = send;
	INIT_DELAYED_WORK(&pacer->work, rcm_sa_pacer_work);
	spin_lock_init(&pacer->lock);
	pacer->credit = BURST;
	pacer->refill_at = jiffies;
	pacer->held = RB_ROOT_CACHED;
}

/* No query may be held any more. This waits for one that is being sent. */
void rcm_sa_pacer_exit(struct rcm_sa_pacer *pacer)
{
	cancel_delayed_work_sync(&pacer->work);
}

/* Returns true if the caller may send @query now. Otherwise it is held, for the pacer to send. */
bool rcm_sa_pacer_admit(struct rcm_sa_pacer *pacer, struct rcm_paced_query *query,
			unsigned long timeout_ms)
{
	bool admitted;

	query->due = jiffies + msecs_to_jiffies(timeout_ms) / SA_RETRIES;
	RB_CLEAR_NODE(&query->node);
	spin_lock(&pacer->lock);
	admitted = !rcm_sa_pacer_first(pacer) && rcm_sa_pacer_take_credit(pacer);
	if (!admitted && rb_add_cached(&query->node, &pacer->held, rcm_paced_query_is_earlier))
		rcm_sa_pacer_schedule(pacer);
	spin_unlock(&pacer->lock);
	return admitted;
}

/* Returns true if @query was still held. Then it will never be sent. */
bool rcm_sa_pacer_cancel(struct rcm_sa_pacer *pacer, struct rcm_paced_query *query)
{
	bool held;

	spin_lock(&pacer->lock);
	held = !RB_EMPTY_NODE(&query->node);
	if (held) {
		rcm_sa_pacer_unlink(pacer, query);
		rcm_sa_pacer_schedule(pacer);
	}
	spin_unlock(&pacer->lock);
	return held;
}

/* Nobody waits for a query that was sent, so its end will earn no credit. Give its own back. */
void rcm_sa_pacer_query_abandoned(struct rcm_sa_pacer *pacer)
{
	spin_lock(&pacer->lock);
	pacer->credit++;
	rcm_sa_pacer_schedule(pacer);
	spin_unlock(&pacer->lock);
}

/* A query has been answered or has failed, so it is no longer on its way to the SA. */
void rcm_sa_pacer_query_ended(struct rcm_sa_pacer *pacer)
{
	spin_lock(&pacer->lock);
	pacer->credit += CREDIT_PER_RESPONSE;
	pacer->refill_at = jiffies + REFILL_INTERVAL;
	rcm_sa_pacer_schedule(pacer);
	spin_unlock(&pacer->lock);
}
