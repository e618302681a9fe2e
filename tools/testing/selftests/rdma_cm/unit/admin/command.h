/* SPDX-License-Identifier: GPL-2.0 */
/* Run rdmacm's "save" and "restore" as function calls, which return the exit status. */
#ifndef COMMAND_H
#define COMMAND_H

#include "expect.h"

#include <rdmacm/rdmacm.h>

/* Why the last command failed, as "WHERE: CAUSE". */
extern char error_message[256];

/* @object is the entry point of a setting, such as roce_main. */
enum exit_status restore(int (*object)(struct words *words), const void *bytes, size_t len);
/* Returns a string to free(), or NULL. */
char *save(int (*object)(struct words *words));

#endif /* COMMAND_H */
