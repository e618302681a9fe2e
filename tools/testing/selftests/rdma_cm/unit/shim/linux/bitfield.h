/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SHIM_LINUX_BITFIELD_H
#define SHIM_LINUX_BITFIELD_H

#include <linux/bitops.h>

#endif /* SHIM_LINUX_BITFIELD_H */
