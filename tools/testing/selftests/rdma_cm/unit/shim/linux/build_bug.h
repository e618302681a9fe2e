/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SHIM_LINUX_BUILD_BUG_H
#define SHIM_LINUX_BUILD_BUG_H

#include <assert.h>	/* static_assert() */

#define BUILD_BUG_ON_ZERO(cond)	(0 * (int)sizeof(char[(cond) ? -1 : 1]))

#endif /* SHIM_LINUX_BUILD_BUG_H */
