/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel idioms that libc lacks. The unit tests bring their own. */
#ifndef RDMAPMD_COMPILER_H
#define RDMAPMD_COMPILER_H

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define __printf(a, b)		__attribute((__format__(printf, a, b)))
#endif

#endif /* RDMAPMD_COMPILER_H */
