/* SPDX-License-Identifier: GPL-2.0 */
/* The header's name before Linux 6.12. */
#ifndef SHIM_ASM_UNALIGNED_H
#define SHIM_ASM_UNALIGNED_H

#include <linux/unaligned.h>

#endif /* SHIM_ASM_UNALIGNED_H */
