// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "input.h"

/* A linear congruential generator; only its high bits are any good. */
u32 input_random(u64 *state)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return *state >> 32;
}

void input_fill(u64 *state, void *bytes, size_t len)
{
	for (u8 *byte = bytes; len--; byte++)
		*byte = input_random(state) >> 24;
}

void *input_exact(const void *bytes, size_t len)
{
	void *copy = malloc(len);

	if (!copy)
		abort();
	return memcpy(copy, bytes, len);
}
