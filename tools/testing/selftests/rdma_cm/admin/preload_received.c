// SPDX-License-Identifier: GPL-2.0
/* At exit, print on standard error how many bytes the program has read with recvmsg(). */
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static long total;

ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
	ssize_t size = syscall(SYS_recvmsg, fd, message, flags);

	total += size > 0 ? size : 0;
	return size;
}

static __attribute__((destructor)) void report(void)
{
	fprintf(stderr, "%ld\n", total);
}
