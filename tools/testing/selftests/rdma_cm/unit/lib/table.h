/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Checking a state table. The modules list theirs by state. The tests say, input
 * by input, in which states it applies; every other state must refuse it.
 */
#ifndef TABLE_H
#define TABLE_H

#include "expect.h"

#define NONE		(-1)	/* no action, or no event */
#define SAME		(-2)	/* as a next state */
#define MAX_RULES	8
#define MAX_STATES	32
#define MEMORIES	256

enum verdict {
	REFUSED,
	TAKEN,
	DUPLICATE,
	DEFERRED,
};

/* A cell of any table. Unless TAKEN, @next is the state itself and @event is NONE. */
struct outcome {
	enum verdict verdict;
	int next;
	int action;
	int event;
};

struct rule {
	u32 states;	/* a bit for each */
	struct outcome outcome;
};

#define GOES(states, next, action, event)	{ states, { TAKEN, next, action, event } }
#define STAYS(states)				GOES(states, SAME, NONE, NONE)
#define DUPLICATES(states, action)		{ states, { DUPLICATE, SAME, action, NONE } }
#define WAITS(states)				{ states, { DEFERRED, SAME, NONE, NONE } }

struct input_rules {
	const char *name;
	struct rule rules[MAX_RULES];
};

/**
 * struct table - one of the modules' tables, and what is expected of it
 * @states: how many the module has; state 0 is that of a new id
 * @inputs: likewise
 * @cell: reads the module's table
 * @state_name: the module's
 * @input_name: the module's
 * @known_states: by state, the names of those that the rules were written for
 * @expected: by input
 */
struct table {
	int states;
	int inputs;
	struct outcome (*cell)(int state, int input);
	const char *(*state_name)(int state);
	const char *(*input_name)(int input);
	const char * const *known_states;
	const struct input_rules *expected;
};

struct step {
	int from;
	int input;
	struct outcome outcome;
};

/* The cases that every table gets: each cell, the names, no dead state. */
void table_test(const struct table *table);

/*
 * Check a property of all sequences of inputs, of any length. @observe gets what
 * it remembers of a sequence (at first 0, always below MEMORIES) and one more
 * step that is TAKEN, and returns what to remember then. Returns the states
 * that were reached.
 */
u32 table_walk(const struct table *table, int (*observe)(int memory, const struct step *step));

#endif /* TABLE_H */
