// SPDX-License-Identifier: GPL-2.0
/* Finding the processes of sockets. The kernel cannot say, so this reads /proc as ss does. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "socket_holder.h"
#include "text.h"

static void *holders;

static int compare_inodes(const void *a, const void *b)
{
	const struct socket_holder *first = a, *second = b;

	return (first->inode > second->inode) - (first->inode < second->inode);
}

static void read_process_name(struct socket_holder *holder)
{
	char path[64];
	ssize_t len;
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/comm", holder->pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return;
	/* The name may hold a newline too, but only the last ends it. */
	len = read(fd, holder->name, sizeof(holder->name));
	holder->name[len > 0 ? len - 1 : 0] = 0;
	close(fd);
}

static void add_holder(const struct socket_holder *holder)
{
	struct socket_holder *copy;

	if (tfind(holder, &holders, compare_inodes))
		return;
	copy = malloc(sizeof(*copy));
	if (copy)
		*copy = *holder;
	if (!copy || !tsearch(copy, &holders, compare_inodes))
		die(EXIT_REFUSED, NULL, "out of memory");
}

static void read_process(unsigned int pid)
{
	struct socket_holder holder = { .pid = pid };
	struct dirent *entry;
	char text[64];
	DIR *fds;

	snprintf(text, sizeof(text), "/proc/%u/fd", pid);
	fds = opendir(text);
	if (!fds)
		return;
	read_process_name(&holder);
	while ((entry = readdir(fds))) {
		ssize_t len = readlinkat(dirfd(fds), entry->d_name, text, sizeof(text) - 1);

		text[len > 0 ? len : 0] = 0;
		if (sscanf(text, "socket:[%u", &holder.inode) == 1)
			add_holder(&holder);
	}
	closedir(fds);
}

const struct socket_holder *find_socket_holder(uint32_t inode)
{
	struct socket_holder wanted = { .inode = inode }, **found;
	static bool has_read;
	DIR *processes = has_read ? NULL : opendir("/proc");
	struct dirent *entry;
	unsigned int pid;

	has_read = true;
	while (processes && (entry = readdir(processes)))
		if (parse_number(entry->d_name, INT_MAX, &pid))
			read_process(pid);
	if (processes)
		closedir(processes);
	found = tfind(&wanted, &holders, compare_inodes);
	return found ? *found : NULL;
}
