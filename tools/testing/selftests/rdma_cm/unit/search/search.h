/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Breadth-first search of all the states that a model can reach. A model keeps
 * all that it knows in one struct, its world, and offers each move like this:
 *
 *	while (may(id->owned, "%s is destroyed", name))
 *		destroy(id);
 *
 * The body runs once for each outcome of the either() calls in it, each time on
 * the same world, and afterwards the world is as it was.
 *
 * A move that may() happen is a free choice or a fault. One that must() is a
 * timer, a delivery or a call that the interface demands. Those alone have to
 * lead from every state, in any order and with no cycle, to one that has none.
 */
#ifndef SEARCH_H
#define SEARCH_H

#include "expect.h"

/**
 * struct search - a model
 * @world: is compared byte by byte, so what is not in use must be zero
 * @size: of @world; a multiple of 8
 * @start: makes the first state out of zeroes
 * @moves: offers all moves
 * @settle: if set, runs at the end of each move
 * @check_rest: for a state in which nothing must happen
 */
struct search {
	void *world;
	size_t size;
	void (*start)(void);
	void (*moves)(void);
	void (*settle)(void);
	void (*check_rest)(void);
};

/* One TAP case. If it fails, it prints the shortest way to the fault. */
void search_run(const char *name, const struct search *search);

/* One TAP case, which passes if the search finds a way to break @claim, and prints that. */
void search_refute(const char *name, const struct search *search, const char *claim);

#define may(possible, ...)	((search_moving || (possible)) && search_move(false, __VA_ARGS__))
#define must(possible, ...)	((search_moving || (possible)) && search_move(true, __VA_ARGS__))

/* A line of the trace. */
#define note(...)		(search_tracing ? search_note(__VA_ARGS__) : (void)0)

/* Both answers are tried. @what describes true. */
bool either(const char *what);

/* Has no move that must happen been offered so far in this state? */
bool search_is_quiet(void);

__noreturn void search_fail(const char *claim);

static inline void require(bool holds, const char *claim)
{
	if (!holds)
		search_fail(claim);
}

/* For the macros. */
extern bool search_moving, search_tracing;
__printf(2, 3) bool search_move(bool due, const char *fmt, ...);
__printf(1, 2) void search_note(const char *fmt, ...);

#endif /* SEARCH_H */
