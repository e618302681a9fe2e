/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SHIM_LINUX_COMPILER_H
#define SHIM_LINUX_COMPILER_H

#include <lib/c/compiler.h>

#define __aligned(n)		__attribute((__aligned__(n)))
#define __packed		__attribute((__packed__))
#define __force

/* libc has its own. */
#ifndef __attribute_const__
#define __attribute_const__	__attribute((__const__))
#endif

#define __same_type(a, b)	__builtin_types_compatible_p(typeof(a), typeof(b))

#endif /* SHIM_LINUX_COMPILER_H */
