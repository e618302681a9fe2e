/* SPDX-License-Identifier: GPL-2.0 */
/* A fake kernel for rdmacm: it accepts any settings, and dumps the ones that it got last. */
#ifndef FAKE_KERNEL_H
#define FAKE_KERNEL_H

#include <linux/types.h>

/**
 * struct fake_kernel - the settings that the fake kernel has stored
 * @changes: how many requests have set something
 * @size: the length of @settings
 * @settings: the last request's attributes, sorted by type, without ports that have the default
 */
struct fake_kernel {
	unsigned int changes;
	size_t size;
	char settings[256 * 1024] __aligned(4);
};

extern struct fake_kernel kernel;

#endif /* FAKE_KERNEL_H */
