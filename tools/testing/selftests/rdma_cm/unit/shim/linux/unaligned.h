/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SHIM_LINUX_UNALIGNED_H
#define SHIM_LINUX_UNALIGNED_H

#include <linux/string.h>
#include <linux/types.h>

/* rdma/iba.h uses these for 64 bits only. */
static inline __be64 get_unaligned(const __be64 *ptr)
{
	__be64 value;

	memcpy(&value, (const void *)ptr, sizeof(value));
	return value;
}

static inline void put_unaligned(__be64 value, __be64 *ptr)
{
	memcpy((void *)ptr, &value, sizeof(value));
}

#endif /* SHIM_LINUX_UNALIGNED_H */
