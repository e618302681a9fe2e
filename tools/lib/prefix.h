/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOOLS_PREFIX_H
#define TOOLS_PREFIX_H

#include <stdbool.h>
#include <string.h>

/* Do two addresses begin with the same @bits? */
static inline bool prefix_equal(const unsigned char *a, const unsigned char *b, unsigned int bits)
{
	unsigned int whole = bits / 8, rest = bits % 8;

	return !memcmp(a, b, whole) && (!rest || !((a[whole] ^ b[whole]) >> (8 - rest)));
}

#endif
