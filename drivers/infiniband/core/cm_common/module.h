/* SPDX-License-Identifier: GPL-2.0 */
/* The version that all of our modules carry. */
#ifndef CM_COMMON_MODULE_H
#define CM_COMMON_MODULE_H

#include <linux/module.h>

/* The distribution's modules have no version; that is how to tell ours. */
#define CM_MODULE_VERSION "0.2"

#endif /* CM_COMMON_MODULE_H */
