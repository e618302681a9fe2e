/* SPDX-License-Identifier: GPL-2.0 */
/* The few kernel idioms that libc lacks. */
#ifndef COMPILER_H
#define COMPILER_H

#define __noreturn		__attribute((__noreturn__))
#define __packed		__attribute((__packed__))
#define __printf(a, b)		__attribute((__format__(printf, a, b)))

#define __stringify_1(x)	#x
#define __stringify(x)		__stringify_1(x)

#define ARRAY_SIZE(a)		(sizeof(a) / sizeof(*(a)))
#define sizeof_field(type, ...)	sizeof(((type *)NULL)->__VA_ARGS__)
#define BIT(n)			(1U << (n))

#endif
