// SPDX-License-Identifier: GPL-2.0
/* Derives the plan of each scenario from a seed, and prints it; see scenario.h. */
#include "scenario.h"

/* Longer than the 4.6 s after which a REQ is retransmitted, and far from twice that. */
#define SLOWEST_ANSWER_MS	6000
/* How often a scenario may plan to wait for a standard retransmission. */
#define WAITS			2

#define PICK(state, ...) ({					\
	static const int choices[] = { __VA_ARGS__ };		\
								\
	choices[draw(state, ARRAY_SIZE(choices))];		\
})

uint32_t scenario_hash(uint32_t a, uint32_t b)
{
	uint64_t x = (uint64_t)a << 32 | b;

	for (int i = 0; i < 3; i++) {
		x = (x + 1) * 0x9e3779b97f4a7c15ULL;
		x ^= x >> 29;
	}
	return x >> 32;
}

static unsigned int draw(uint32_t *state, unsigned int choices)
{
	*state = scenario_hash(*state, 0);
	return *state % choices;
}

static bool ends_abruptly(const struct attempt *attempt)
{
	return attempt->ending != CLIENT_DISCONNECTS && attempt->ending != SERVER_DISCONNECTS;
}

/* One of the messages that the attempt is meant to have. */
static struct fault pick_message(uint32_t *state, const struct attempt *attempt)
{
	bool server_ends = attempt->ending == SERVER_DISCONNECTS || attempt->ending == SERVER_DIES;
	enum mad_attr attr;

	if (attempt->answer != ACCEPT)
		attr = PICK(state, REQ, REQ, REJ);
	else if (ends_abruptly(attempt))
		attr = PICK(state, REQ, REP, RTU, DREQ, DREQ, DREQ, DREP);
	else
		attr = PICK(state, REQ, REQ, REP, REP, RTU, DREQ, DREP);

	switch (attr) {
	case REP:
		return (struct fault){ attr, true };
	case REJ:
		return (struct fault){ attr, attempt->answer != OUTWAIT_CLIENT };
	case DREQ:
		return (struct fault){ attr, server_ends };
	case DREP:
		return (struct fault){ attr, !server_ends };
	default:
		return (struct fault){ attr, false };
	}
}

static bool loss_costs_wait(const struct attempt *attempt)
{
	switch (attempt->lose.attr) {
	case RTU:
		return attempt->ending == SERVER_DISCONNECTS;
	case DREQ:
		/* A new server's REP can then be stale, and the REQ is retransmitted. */
		return !ends_abruptly(attempt) || attempt->ending == SERVER_DIES;
	case DREP:
		return !ends_abruptly(attempt);
	default:
		return attempt->lose.attr;
	}
}

static void add_loss(uint32_t *state, struct attempt *attempt, int *waits)
{
	attempt->lose = pick_message(state, attempt);
	if (loss_costs_wait(attempt) && (*waits)-- <= 0)
		attempt->lose.attr = 0;
	/* A server that forgets its REJ is asked again, and must not change its mind. */
	if (attempt->lose.attr == REJ && attempt->answer == REJECT_FIRST)
		attempt->answer = REJECT_ALL;
	/* The distribution's modules would ignore the DREQ for over a minute. */
	if (attempt->lose.attr == DREP)
		attempt->keep_ids = false;
}

static struct attempt attempt_new(uint32_t *state, bool crashes, int *waits)
{
	struct attempt attempt = {};

	attempt.answer_ms = PICK(state, 0, 0, 0, 0, 0, 0, 30, 60, 150, 400, 900, SLOWEST_ANSWER_MS);
	attempt.keep_ids = draw(state, 2);
	if (crashes) {
		attempt.answer = PICK(state, ACCEPT, ACCEPT, ACCEPT, ACCEPT, DIE_AT_REQUEST);
		attempt.ending = PICK(state, CLIENT_DISCONNECTS, CLIENT_DIES, SERVER_DIES,
				      SERVER_DIES);
		if (attempt.answer == DIE_AT_REQUEST && (*waits)-- <= 0)
			attempt.answer = ACCEPT;
		if (attempt.ending == SERVER_DIES && (*waits)-- <= 0)
			attempt.ending = CLIENT_DIES;
	} else {
		attempt.answer = PICK(state, ACCEPT, ACCEPT, ACCEPT, ACCEPT, ACCEPT, ACCEPT, ACCEPT,
				      ACCEPT, REJECT_FIRST, REJECT_FIRST, REJECT_ALL, NO_LISTENER,
				      DIE_AT_REQUEST, OUTWAIT_CLIENT);
		attempt.ending = PICK(state, CLIENT_DISCONNECTS, CLIENT_DISCONNECTS,
				      SERVER_DISCONNECTS, CLIENT_DESTROYS, CLIENT_DIES,
				      SERVER_DIES);
	}

	/* After an MRA the next retransmission is a minute away, so nothing is lost then. */
	if (attempt.answer_ms == SLOWEST_ANSWER_MS) {
		if (attempt.answer == DIE_AT_REQUEST || *waits < WAITS)
			attempt.answer_ms = 0;
		else
			*waits = 0;
	} else if (draw(state, 2)) {
		add_loss(state, &attempt, waits);
	}
	if (!draw(state, 3)) {
		attempt.duplicate = pick_message(state, &attempt);
		attempt.release = PICK(state, AT_ANSWER, AT_END, AT_NEXT_REP);
	}
	/*
	 * Only our modules recover from this loss. The duplicate REQ would then find the
	 * connection gone and be a new request, as it is on any stack where the DREQ arrives.
	 */
	if (attempt.lose.attr == DREQ && ends_abruptly(&attempt) && attempt.duplicate.attr == REQ)
		attempt.release = AT_ANSWER;
	return attempt;
}

struct scenario scenario_new(uint32_t seed, int number)
{
	struct scenario scenario = { .crashes = number < CRASH_SCENARIOS };
	uint32_t state = scenario_hash(seed, number);
	int waits = WAITS;

	scenario.delay_ms = PICK(&state, 0, 5, 25, 25, 60, 100, 100);
	scenario.jitter_ms = scenario.delay_ms * PICK(&state, 0, 80, 80) / 100;
	scenario.own_addresses = scenario.crashes || draw(&state, 4);
	scenario.client_reuses_qpn = draw(&state, scenario.crashes ? 2 : 4);
	scenario.server_reuses_qpn = draw(&state, 4);
	for (int i = 0; i < ATTEMPTS; i++)
		scenario.attempts[i] = attempt_new(&state, scenario.crashes, &waits);
	return scenario;
}

static void print_fault(const char *what, struct fault fault)
{
	printf(", the %s's %s is %s", fault.from_server ? "server" : "client", mad_name(fault.attr),
	       what);
}

void scenario_print(const struct scenario *scenario, int number)
{
	static const char * const answers[] = {
		"accepts", "rejects once", "rejects", "does not listen", "dies",
		"outwaits the client",
	};
	static const char * const endings[] = {
		"client disconnects", "server disconnects", "client destroys its id", "client dies",
		"server dies",
	};
	static const char * const releases[] = {
		"duplicated at its answer", "duplicated at the end", "duplicated at the next REP",
	};

	printf("plan %d %d+-%d ms each way%s%s%s%s\n", number, scenario->delay_ms,
	       scenario->jitter_ms, scenario->own_addresses ? "" : ", shared addresses",
	       scenario->client_reuses_qpn ? ", one client QP number" : "",
	       scenario->server_reuses_qpn ? ", the server reuses QP numbers" : "",
	       scenario->crashes ? ", a device dies with its program" : "");
	for (int i = 0; i < ATTEMPTS; i++) {
		const struct attempt *attempt = &scenario->attempts[i];

		printf("plan %d attempt %d: the server %s after %d ms, the %s%s", number, i,
		       answers[attempt->answer], attempt->answer_ms, endings[attempt->ending],
		       attempt->keep_ids ? ", ids are kept" : "");
		if (attempt->lose.attr)
			print_fault("lost", attempt->lose);
		if (attempt->duplicate.attr)
			print_fault(releases[attempt->release], attempt->duplicate);
		printf("\n");
	}
}
