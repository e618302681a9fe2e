/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's macros that libc lacks. In the unit tests, the kernel's own are defined already. */
#ifndef RDMAPMD_COMPILER_H
#define RDMAPMD_COMPILER_H

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define __printf(a, b)		__attribute((__format__(printf, a, b)))
#endif

#endif /* RDMAPMD_COMPILER_H */
