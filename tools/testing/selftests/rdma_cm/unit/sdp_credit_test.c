// SPDX-License-Identifier: GPL-2.0
/* Checks SDP's flow control: each rule by itself, and then two ends that act in random order. */
#include <sdp/credit.h>

#include "input.h"
#include "expect.h"

#define INITIAL_BUFFERS	6
#define MAX_BUFFERS	8
#define RUNS		3000
#define STEPS		300
/* Far more steps than two ends need until neither has anything left to send. */
#define SETTLING_STEPS	2000

/*
 * One end. Each unit of @space holds one message's payload, and @wire has its messages in flight.
 */
struct end {
	struct sdp_credit credit;
	int space;
	int unread;
	int payloads;
	int controls;
	struct sdp_message wire[MAX_BUFFERS];
	u32 put;
	u32 taken;
};

static struct sdp_credit fresh(u32 start)
{
	return (struct sdp_credit) {
		.sent = start, .acked = start, .limit = start + INITIAL_BUFFERS,
		.received = start, .granted = start + INITIAL_BUFFERS, .posted = INITIAL_BUFFERS,
	};
}

static void test_thresholds(void)
{
	tap_case("payload needs three credits, others two, and the last must give credit back");
	for (u32 left = 0; left < 5; left++) {
		struct sdp_credit credit = fresh(U32_MAX - 1);

		tap_at("%u left", left);
		credit.limit = credit.sent + left;
		EXPECT_EQ(sdp_credit_left(&credit), left);
		EXPECT_EQ(sdp_credit_allows_payload(&credit), left >= 3);
		EXPECT_EQ(sdp_credit_allows_control(&credit), left >= 2);
		EXPECT(!sdp_credit_update_due(&credit, true));
		credit.posted++;
		EXPECT_EQ(sdp_credit_allows_control(&credit), left >= 1);
	}
}

static void test_numbering(void)
{
	struct sdp_credit credit = fresh(U32_MAX);
	struct sdp_message message = {};

	tap_case("numbers wrap, and an ack that lags promises no more buffers");
	sdp_credit_consume(&credit, credit.received, &message);
	EXPECT_EQ(message.seq, 0);
	EXPECT_EQ(message.ack, U32_MAX);
	EXPECT_EQ(message.bufs, INITIAL_BUFFERS);
	credit.received += 2;
	sdp_credit_consume(&credit, U32_MAX, &message);
	EXPECT_EQ(message.ack + message.bufs, credit.received + INITIAL_BUFFERS);

	tap_case("a full receiver posts two buffers, and any other at least four");
	EXPECT_EQ(sdp_credit_buffers_wanted(-5, 4096, 31), 2);
	EXPECT_EQ(sdp_credit_buffers_wanted(0, 4096, 31), 2);
	EXPECT_EQ(sdp_credit_buffers_wanted(1, 4096, 31), 4);
	EXPECT_EQ(sdp_credit_buffers_wanted(40960, 4096, 31), 12);
	EXPECT_EQ(sdp_credit_buffers_wanted(1 << 30, 4096, 31), 31);
}

static void test_violations(void)
{
	static const struct {
		u32 granted;
		struct sdp_message message;
		enum cm_reason reason;
	} rows[] = {
		{ 3, { .seq = 1, .ack = 2, .payload = 1 } },
		{ 1, { .seq = 1, .ack = 0, .bufs = 2 } },
		{ 3, { .seq = 0, .ack = 2 }, CM_REASON_SDP_BAD_SEQUENCE },
		{ 3, { .seq = 2, .ack = 2 }, CM_REASON_SDP_BAD_SEQUENCE },
		{ 3, { .seq = 1, .ack = 3, .bufs = 9 }, CM_REASON_SDP_BAD_ACK },
		{ 3, { .seq = 1, .ack = U32_MAX, .bufs = 9 }, CM_REASON_SDP_BAD_ACK },
		{ 3, { .seq = 1, .ack = 0, .bufs = 1 }, CM_REASON_SDP_BAD_ACK },
		{ 2, { .seq = 1, .ack = 2, .payload = 1 }, CM_REASON_SDP_NO_CREDIT },
		{ 0, { .seq = 1, .ack = 2 }, CM_REASON_SDP_NO_CREDIT },
	};

	tap_case("a message that breaks a rule is named, and changes nothing");
	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct sdp_credit credit = fresh(0), before;

		tap_at("row %d", i);
		credit.sent = 2;
		credit.granted = rows[i].granted;
		before = credit;
		EXPECT_EQ(sdp_credit_receive(&credit, &rows[i].message), rows[i].reason);
		if (rows[i].reason)
			EXPECT_MEM(&credit, &before, offsetof(struct sdp_credit, got_update));
		else
			EXPECT_EQ(credit.limit, rows[i].message.ack + rows[i].message.bufs);
	}
}

/* Act in the module's order: post buffers, and then send the most important message. */
static bool transmit(struct end *end)
{
	u32 wanted = sdp_credit_buffers_wanted(end->space - end->unread, 1, MAX_BUFFERS);
	struct sdp_message message = { .mid = SDP_DATA };

	if (end->credit.posted < wanted)
		end->credit.posted = wanted;
	if (end->payloads && sdp_credit_allows_payload(&end->credit)) {
		end->payloads--;
		message.payload = 1;
	} else if (end->controls && sdp_credit_allows_control(&end->credit)) {
		end->controls--;
		message.mid = SDP_SEND_SM;
	} else if (!sdp_credit_update_due(&end->credit, false)) {
		return false;
	}
	sdp_credit_consume(&end->credit, end->credit.received, &message);
	EXPECT(end->put - end->taken < MAX_BUFFERS);
	end->wire[end->put++ % MAX_BUFFERS] = message;
	return true;
}

static bool receive(struct end *end, struct end *peer)
{
	struct sdp_message *message = &peer->wire[peer->taken % MAX_BUFFERS];

	if (peer->taken == peer->put)
		return false;
	peer->taken++;
	EXPECT(end->credit.posted);
	EXPECT_EQ(sdp_credit_receive(&end->credit, message), CM_REASON_NONE);
	end->unread += message->payload;
	EXPECT(end->unread <= end->space + INITIAL_BUFFERS);
	return true;
}

/* Run both ends, with the applications idle, until neither has anything left to send. */
static void settle(struct end *ends, u64 *random)
{
	u32 idle = 0;

	for (int steps = 0; idle != 0xf && EXPECT(steps < SETTLING_STEPS); steps++) {
		u32 choice = input_random(random) % 4, side = choice % 2;

		if (choice / 2 ? transmit(&ends[side]) : receive(&ends[side], &ends[!side]))
			idle = 0;
		else
			idle |= BIT(choice);
	}
	for (int side = 0; side < 2; side++)
		if (ends[!side].unread < ends[!side].space)
			EXPECT_EQ(ends[side].payloads + ends[side].controls, 0);
}

static void act(struct end *end, struct end *peer, u32 choice)
{
	if (choice < 5)
		transmit(end);
	else if (choice < 10)
		receive(end, peer);
	else if (choice < 13)
		end->payloads++;
	else if (choice < 14)
		end->controls++;
	else if (end->unread)
		end->unread--;
}

static void test_two_ends(void)
{
	tap_case("two ends never overrun, never chatter for ever, and never wait for each other");
	for (int seed = 0; seed < RUNS; seed++) {
		u32 start = U32_MAX - seed % 50;
		struct end ends[2] = {
			{ fresh(start), 1 + seed % 3 }, { fresh(start), 1 + seed % 11 },
		};
		u64 random = seed;

		tap_at("seed %d", seed);
		for (int step = 0; step < STEPS; step++) {
			u32 choice = input_random(&random) % 32, side = choice % 2;

			act(&ends[side], &ends[!side], choice / 2);
			if (!(input_random(&random) % 40))
				settle(ends, &random);
		}
	}
}

int main(void)
{
	test_thresholds();
	test_numbering();
	test_violations();
	test_two_ends();
	return tap_done();
}
