/* SPDX-License-Identifier: GPL-2.0 */
/* The function got this name in Linux 6.2, and has since lost the old one. */
#ifndef CM_COMPAT_TIMER_H
#define CM_COMPAT_TIMER_H

#include <linux/timer.h>

#ifndef CM_HAVE_TIMER_DELETE
#define timer_delete_sync del_timer_sync
#endif

#endif /* CM_COMPAT_TIMER_H */
