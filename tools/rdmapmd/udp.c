// SPDX-License-Identifier: GPL-2.0
/* The daemon's UDP sockets: one for each family, on which it both asks and answers. */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <time.h>
#include <linux/errqueue.h>

#include "daemon.h"

/* Room for a full window of requests from each of some 1,000 clients. */
#define RECEIVE_BUFFER	(16 << 20)

static int fds[2] = { -1, -1 };

union control {
	struct cmsghdr aligned;
	char bytes[256];
};

int udp_fd(int family)
{
	return fds[family == AF_INET6];
}

static bool enable_option(int fd, int level, int option)
{
	int on = 1;

	return !setsockopt(fd, level, option, &on, sizeof(on));
}

static bool set_options(int fd, int family)
{
	if (family == AF_INET)
		return enable_option(fd, SOL_IP, IP_PKTINFO) &&
		       enable_option(fd, SOL_IP, IP_RECVERR);
	return enable_option(fd, SOL_IPV6, IPV6_V6ONLY) &&
	       enable_option(fd, SOL_IPV6, IPV6_RECVPKTINFO) &&
	       enable_option(fd, SOL_IPV6, IPV6_RECVERR);
}

static bool open_family(int family)
{
	struct endpoint any = { .family = family, .port = MAPPER_PORT };
	struct sockaddr_storage address = endpoint_export(any);
	int fd = socket(family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	fds[family == AF_INET6] = fd;
	if (fd < 0 && errno == EAFNOSUPPORT)
		return true;
	if (fd < 0 || !set_options(fd, family) ||
	    bind(fd, (struct sockaddr *)&address, sizeof(address))) {
		host_log("cannot serve UDP %s: %m%s", endpoint_text(any).text,
			 errno == EADDRINUSE ? "; is iwpmd or another rdmapmd running?" : "");
		return false;
	}
	enlarge_receive_buffer(fd, RECEIVE_BUFFER);
	return true;
}

bool udp_open(void)
{
	return open_family(AF_INET) && open_family(AF_INET6);
}

static void put_control(struct msghdr *header, int level, int type, const void *data, size_t len)
{
	struct cmsghdr *control = CMSG_FIRSTHDR(header);

	control->cmsg_level = level;
	control->cmsg_type = type;
	control->cmsg_len = CMSG_LEN(len);
	memcpy(CMSG_DATA(control), data, len);
	header->msg_controllen = CMSG_SPACE(len);
}

/* A datagram that cannot be sent is treated as lost. */
void host_send(struct path path, const uint8_t *bytes, size_t len)
{
	struct sockaddr_storage to = endpoint_export(path.remote);
	struct iovec data = { (void *)bytes, len };
	int fd = udp_fd(path.remote.family);
	union control control = {};
	struct msghdr header = {
		.msg_name = &to, .msg_namelen = sizeof(to),
		.msg_iov = &data, .msg_iovlen = 1,
		.msg_control = &control, .msg_controllen = sizeof(control),
	};
	struct in6_pktinfo from6 = { .ipi6_ifindex = path.local.scope };
	struct in_pktinfo from4 = {};

	memcpy(&from4.ipi_spec_dst, path.local.ip, sizeof(from4.ipi_spec_dst));
	memcpy(&from6.ipi6_addr, path.local.ip, sizeof(from6.ipi6_addr));
	if (path.remote.family == AF_INET)
		put_control(&header, SOL_IP, IP_PKTINFO, &from4, sizeof(from4));
	else
		put_control(&header, SOL_IPV6, IPV6_PKTINFO, &from6, sizeof(from6));
	/* The first attempt may only report the ICMP error of an earlier datagram, so try twice. */
	if (sendmsg(fd, &header, 0) < 0)
		sendmsg(fd, &header, 0);
}

static bool get_control(struct msghdr *header, int level, int type, void *data, size_t len)
{
	for (struct cmsghdr *at = CMSG_FIRSTHDR(header); at; at = CMSG_NXTHDR(header, at)) {
		if (at->cmsg_level == level && at->cmsg_type == type &&
		    at->cmsg_len >= CMSG_LEN(len)) {
			memcpy(data, CMSG_DATA(at), len);
			return true;
		}
	}
	return false;
}

/* Returns false for a broadcast or a multicast, which every mapper would otherwise answer. */
static bool get_destination(struct msghdr *header, struct endpoint *local)
{
	struct in6_pktinfo to6;
	struct in_pktinfo to4;

	if (get_control(header, SOL_IP, IP_PKTINFO, &to4, sizeof(to4))) {
		*local = endpoint_make(AF_INET, &to4.ipi_addr, MAPPER_PORT);
		return to4.ipi_addr.s_addr == to4.ipi_spec_dst.s_addr;
	}
	if (!get_control(header, SOL_IPV6, IPV6_PKTINFO, &to6, sizeof(to6)))
		return false;
	*local = endpoint_with_scope(endpoint_make(AF_INET6, &to6.ipi6_addr, MAPPER_PORT),
				     to6.ipi6_ifindex);
	return !IN6_IS_ADDR_MULTICAST(&to6.ipi6_addr);
}

/* Only "port unreachable" is final. Other errors may be transient, and are left to the timeout. */
static bool is_port_unreachable(struct msghdr *header)
{
	struct sock_extended_err error;

	return (get_control(header, SOL_IP, IP_RECVERR, &error, sizeof(error)) ||
		get_control(header, SOL_IPV6, IPV6_RECVERR, &error, sizeof(error))) &&
	       error.ee_errno == ECONNREFUSED;
}

/* Returns false if the queue is empty. */
static bool receive_one(struct mapper *mapper, int fd, int flags)
{
	/* One spare byte keeps an overlong datagram from being truncated to a valid length. */
	uint8_t bytes[DATAGRAM_MAX_SIZE + 1];
	struct iovec data = { bytes, sizeof(bytes) };
	struct sockaddr_storage from = {};
	union control control;
	struct msghdr header = {
		.msg_name = &from, .msg_namelen = sizeof(from),
		.msg_iov = &data, .msg_iovlen = 1,
		.msg_control = &control, .msg_controllen = sizeof(control),
	};
	ssize_t len = recvmsg(fd, &header, flags);
	struct path path;

	if (len < 0)
		return errno != EAGAIN;
	/* Catch up with the kernel first, so that no answer names a listener that has closed. */
	if (kernel_has_input())
		kernel_receive(mapper);
	if (flags & MSG_ERRQUEUE) {
		if (is_port_unreachable(&header))
			mapper_handle_icmp_error(mapper, bytes, len);
	} else if (endpoint_import(&path.remote, &from) && get_destination(&header, &path.local)) {
		mapper_handle_datagram(mapper, path, bytes, len);
	}
	return true;
}

/*
 * The limit is high enough that no query times out with its answer unread, and it keeps a flood
 * from stopping the timers.
 */
void udp_receive(struct mapper *mapper, int family, short events)
{
	int fd = udp_fd(family), left = events & POLLERR ? MAX_QUERIES : 0;

	while (fd >= 0 && left && receive_one(mapper, fd, MSG_ERRQUEUE))
		left--;
	left = events ? MAX_QUERIES : 0;
	while (fd >= 0 && left && receive_one(mapper, fd, 0))
		left--;
}
