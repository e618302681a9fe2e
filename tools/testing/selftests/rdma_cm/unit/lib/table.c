// SPDX-License-Identifier: GPL-2.0
/* Checks a module's state table cell by cell, and walks all of its paths; see table.h. */
#include <string.h>

#include "names.h"
#include "table.h"

static void at_cell(const struct table *table, int state, int input)
{
	tap_at("%s in %s", table->input_name(input) ?: "?", table->state_name(state) ?: "?");
}

static bool same_name(const char *got, const char *want)
{
	return got && want && !strcmp(got, want);
}

static struct outcome expected_outcome(const struct input_rules *expected, int state)
{
	struct outcome want = { REFUSED, SAME, NONE, NONE };

	for (int i = 0; i < MAX_RULES; i++) {
		if (!(expected->rules[i].states & BIT(state)))
			continue;
		/* Two rules for one cell would hide a contradiction. */
		EXPECT_EQ(want.verdict, REFUSED);
		want = expected->rules[i].outcome;
	}
	if (want.next == SAME)
		want.next = state;
	return want;
}

static void test_input(const struct table *table, int input)
{
	const struct input_rules *expected = &table->expected[input];

	tap_case("%s in each of %d states", table->input_name(input) ?: "?", table->states);
	EXPECT(expected->rules[0].states);
	EXPECT(same_name(table->input_name(input), expected->name));
	for (int state = 0; state < table->states; state++) {
		struct outcome want, got = table->cell(state, input);

		at_cell(table, state, input);
		want = expected_outcome(expected, state);
		EXPECT_EQ(got.verdict, want.verdict);
		EXPECT_EQ(got.next, want.next);
		EXPECT_EQ(got.action, want.action);
		EXPECT_EQ(got.event, want.event);
	}
}

struct walk {
	const struct table *table;
	int (*observe)(int memory, const struct step *step);
	u32 seen[MEMORIES];
	u32 reached;
};

static void visit(struct walk *walk, int state, int memory)
{
	const struct table *table = walk->table;

	if (!EXPECT_IN(state, 0, table->states - 1) || !EXPECT_IN(memory, 0, MEMORIES - 1) ||
	    (walk->seen[memory] & BIT(state)))
		return;
	walk->seen[memory] |= BIT(state);
	walk->reached |= BIT(state);

	for (int input = 0; input < table->inputs; input++) {
		struct step step = { state, input, table->cell(state, input) };

		if (step.outcome.verdict != TAKEN)
			continue;
		at_cell(table, state, input);
		visit(walk, step.outcome.next, walk->observe(memory, &step));
	}
}

u32 table_walk(const struct table *table, int (*observe)(int memory, const struct step *step))
{
	struct walk walk = { table, observe };

	visit(&walk, 0, 0);
	return walk.reached;
}

static int remember_nothing(int memory, const struct step *step)
{
	return 0;
}

void table_test(const struct table *table)
{
	tap_case("the rules know every state");
	if (!EXPECT_IN(table->states, 1, MAX_STATES))
		return;
	for (int state = 0; state < table->states; state++) {
		tap_at("state %d", state);
		EXPECT(same_name(table->state_name(state), table->known_states[state]));
	}

	for (int input = 0; input < table->inputs; input++)
		test_input(table, input);

	tap_case("states have names that fit a trace record");
	expect_names(table->state_name, table->states);
	tap_case("inputs have names that fit a trace record");
	expect_names(table->input_name, table->inputs);
	tap_case("a new id can reach every state");
	EXPECT_EQ(table_walk(table, remember_nothing), GENMASK_ULL(table->states - 1, 0));
}
