/* SPDX-License-Identifier: GPL-2.0 */
/* Comparing IP addresses by prefix. */
#ifndef TOOLS_PREFIX_H
#define TOOLS_PREFIX_H

#include <stdbool.h>
#include <string.h>

/* Returns true if the first @bits bits of the two addresses are equal. */
static inline bool prefix_equal(const unsigned char *a, const unsigned char *b, unsigned int bits)
{
	unsigned int whole = bits / 8, rest = bits % 8;

	return !memcmp(a, b, whole) && (!rest || !((a[whole] ^ b[whole]) >> (8 - rest)));
}

#endif
