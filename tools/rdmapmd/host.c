// SPDX-License-Identifier: GPL-2.0
/* The host interface of mapper.h on a real system: logging, time, ports and addresses. */
#include <errno.h>
#include <ifaddrs.h>
#include <limits.h>
#include <net/if.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "daemon.h"

void host_log(const char *format, ...)
{
	char line[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	fprintf(stderr, "rdmapmd: %s\n", line);
}

/* This clock counts while the host is suspended, since leases expire then too. */
int64_t clock_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}

uint64_t host_random(void)
{
	uint64_t value;

	arc4random_buf(&value, sizeof(value));
	return value;
}

/* The reservation is a TCP socket that is bound and never listens. */
int host_reserve_port(int family, uint16_t *port)
{
	struct endpoint bound = { .family = family, .port = *port };
	struct sockaddr_storage address = endpoint_export(bound);
	int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), error;
	socklen_t len = sizeof(address);

	if (fd < 0)
		return -errno;
	if (bind(fd, (struct sockaddr *)&address, len) ||
	    getsockname(fd, (struct sockaddr *)&address, &len)) {
		error = errno;
		close(fd);
		return -error;
	}
	endpoint_import(&bound, &address);
	*port = bound.port;
	return fd;
}

void host_release_port(int handle)
{
	close(handle);
}

static const struct ifaddrs *find_in(const struct ifaddrs *list, struct endpoint address)
{
	for (; list; list = list->ifa_next) {
		struct sockaddr_storage storage = {};
		struct endpoint own;

		if (!list->ifa_addr || list->ifa_addr->sa_family != address.family)
			continue;
		memcpy(&storage, list->ifa_addr, address.family == AF_INET ?
		       sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6));
		if (endpoint_import(&own, &storage) && endpoint_same_ip(own, address))
			return list;
	}
	return NULL;
}

/* The host's addresses are read at most once a second, however many requests come. */
static const struct ifaddrs *find_address(struct endpoint address)
{
	static struct ifaddrs *list;
	static int64_t expires;

	if (clock_ms() >= expires) {
		freeifaddrs(list);
		if (getifaddrs(&list))
			list = NULL;
		expires = clock_ms() + 1000;
	}
	return find_in(list, address);
}

bool host_has_address(struct endpoint address)
{
	return find_address(address);
}

uint32_t host_interface_of(struct endpoint address)
{
	const struct ifaddrs *found = find_address(address);

	return address.scope ?: found ? if_nametoindex(found->ifa_name) : 0;
}

/* Exceeding the system's limit needs CAP_NET_ADMIN; without that, take what is allowed. */
void enlarge_receive_buffer(int fd, int bytes)
{
	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &bytes, sizeof(bytes)))
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof(bytes));
}

/* Tell systemd that the daemon is ready, by the protocol that sd_notify(3) documents. */
void notify_ready(void)
{
	struct sockaddr_un manager = { .sun_family = AF_UNIX };
	const char *path = getenv("NOTIFY_SOCKET");
	static const char ready[] = "READY=1";
	int fd;

	if (!path || strlen(path) >= sizeof(manager.sun_path))
		return;
	memcpy(manager.sun_path, path, strlen(path));
	if (*path == '@')
		manager.sun_path[0] = 0;
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (sendto(fd, ready, strlen(ready), 0, (struct sockaddr *)&manager,
		   offsetof(struct sockaddr_un, sun_path) + strlen(path)) < 0)
		host_log("cannot notify the service manager: %m");
	close(fd);
}
