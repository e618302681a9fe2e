// SPDX-License-Identifier: GPL-2.0
/* Checked socket options, resets and closes; see tcp.h. */
#include <sys/socket.h>

#include "tcp.h"

void set_option(int fd, int level, int name, int value)
{
	CHECK_OK(setsockopt(fd, level, name, &value, sizeof(value)));
}

int get_option(int fd, int level, int name)
{
	socklen_t len = sizeof(int);
	int value;

	CHECK_OK(getsockopt(fd, level, name, &value, &len));
	CHECK_EQ(len, sizeof(int));
	return value;
}

void close_with_reset(int fd)
{
	struct linger linger = { .l_onoff = 1 };

	CHECK_OK(setsockopt(fd, SOL_SOCKET, SO_LINGER, &linger, sizeof(linger)));
	CHECK_OK(close(fd));
}

void expect_closed(const char *where, int fd)
{
	ssize_t len;
	char byte;

	if (!readable(fd, PROMPT_MS))
		fail(where, "the connection is still open");
	len = recv(fd, &byte, 1, 0);
	if (len > 0 || (len < 0 && errno != ECONNRESET))
		fail(where, "recv() gives %zd", len);
}
