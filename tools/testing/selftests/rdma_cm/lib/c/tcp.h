/* SPDX-License-Identifier: GPL-2.0 */
/* Checked calls on a TCP socket, or on one that behaves like it. */
#ifndef TCP_H
#define TCP_H

#include "check.h"

/* The peer must close or reset the connection, without sending any more data. */
#define EXPECT_CLOSED(fd)	expect_closed(HERE, fd)

void set_option(int fd, int level, int name, int value);
int get_option(int fd, int level, int name);
void close_with_reset(int fd);
void expect_closed(const char *where, int fd);

#endif
