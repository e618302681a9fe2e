/* SPDX-License-Identifier: GPL-2.0 */
/* Making the kernel's allocations fail, one at a time. It needs the kernel with the checkers. */
#ifndef FAILSLAB_H
#define FAILSLAB_H

#include "check.h"

/*
 * Runs @scenario over and over. Each time the next allocation fails that has @module on
 * its stack, in any thread, until there is none left. @scenario says whether it reached
 * its goal, which it must if nothing failed. Returns how many failed.
 */
int fail_each_allocation(const char *module, bool (*scenario)(int arg), int arg);

#endif
