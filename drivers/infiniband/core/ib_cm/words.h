/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Hashing and comparing a word at a time, for what each message needs. jhash2() and the kernel's
 * memcmp() cost several times as much. @size is a constant multiple of sizeof(long).
 */
#ifndef IB_CM_WORDS_H
#define IB_CM_WORDS_H

#include <compat/unaligned.h>
#include <linux/bitops.h>
#include <linux/hash.h>

/* It has no secret, so it suits only a table whose size is limited. */
static __always_inline u32 ibcm_hash_words(const void *data, size_t size)
{
	const unsigned long *words = data;
	u64 hash = 0;
	size_t i;

	/* A product carries a difference only upwards, so the rotation brings it down again. */
	for (i = 0; i < size / sizeof(long); i++)
		hash = rol64((hash ^ get_unaligned(&words[i])) * GOLDEN_RATIO_64, 29);
	return hash_64(hash, 32);
}

static __always_inline bool ibcm_words_equal(const void *a, const void *b, size_t size)
{
	const unsigned long *left = a, *right = b;
	size_t i;

	for (i = 0; i < size / sizeof(long); i++)
		if (left[i] != right[i])
			return false;
	return true;
}

#endif /* IB_CM_WORDS_H */
