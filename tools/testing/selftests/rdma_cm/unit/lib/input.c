// SPDX-License-Identifier: GPL-2.0
/* Seeded random numbers and buffers for the unit tests and the fuzzers. */
#include <stdlib.h>
#include <string.h>

#include "input.h"

/* A linear congruential generator; only its high bits are any good. */
u32 input_random(u64 *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return *state >> 32;
}

u32 input_between(u64 *state, u32 low, u32 high)
{
	return low + input_random(state) % (high - low + 1ULL);
}

void input_fill(u64 *state, void *bytes, size_t len)
{
	for (u8 *byte = bytes; len--; byte++)
		*byte = input_random(state) >> 24;
}

void input_cut_to_prefix(u8 *bytes, size_t len, unsigned int bits)
{
	for (size_t bit = bits; bit < 8 * len; bit++)
		bytes[bit / 8] &= ~(0x80 >> bit % 8);
}

void *input_exact(const void *bytes, size_t len)
{
	void *copy = malloc(len);

	if (!copy)
		abort();
	return memcpy(copy, bytes, len);
}
