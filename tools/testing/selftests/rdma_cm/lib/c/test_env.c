// SPDX-License-Identifier: GPL-2.0
/* Parses the options that describe a test's devices, and inspects the host; see test_env.h. */
#include <fcntl.h>
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>
#include <sched.h>
#include <stdarg.h>

#include "test_env.h"

#define DISCARD_PORT	9
#define LINK_HOSTS	BIT(32 - 18)

struct test_env env;

/* Also loads the providers, once for all the processes that are forked later. */
static void find_device(void)
{
	struct ibv_device **list = ibv_get_device_list(NULL), **dev;

	CHECK(list);
	for (dev = list; *dev && strcmp((*dev)->name, env.device); dev++)
		;
	if (!*dev)
		fail(HERE, "there is no device %s", env.device);
	env.transport = (*dev)->transport_type == IBV_TRANSPORT_IWARP ? IWARP : ROCE;
	env.device_index = ibv_get_device_index(*dev);
	env.guid = ibv_get_device_guid(*dev);
	ibv_free_device_list(list);
}

int env_init(int argc, char **argv)
{
	int opt;

	while ((opt = getopt(argc, argv, "d:a:b:6:i:s:n:")) != -1) {
		switch (opt) {
		case 'd':
			env.device = optarg;
			break;
		case 'a':
			env.addr = addr_parse(optarg, 0);
			break;
		case 'b':
			env.addr2 = addr_parse(optarg, 0);
			break;
		case '6':
			env.addr6 = addr_parse(optarg, 0);
			break;
		case 'i':
			env.spare_netdev = optarg;
			break;
		case 's':
			env.spare_addr = addr_parse(optarg, 0);
			break;
		case 'n':
			env.peer_netns = optarg;
			break;
		default:
			exit(EXIT_FAILURE);
		}
	}
	if (!env.device || env.addr.sa.sa_family != AF_INET)
		fail(argv[0], "needs -d DEVICE and -a IPV4; see lib/c/test_env.h");
	find_device();
	return optind;
}

/* Counts the CM_ID_ENTRY attributes of a netlink message, at its top and inside the table. */
static int count_id_entries(const char *pos, const char *end)
{
	int count = 0;

	while (pos < end) {
		const struct nlattr *attr = (const struct nlattr *)pos;
		int type = attr->nla_type & NLA_TYPE_MASK;

		count += type == RDMA_NLDEV_ATTR_RES_CM_ID_ENTRY;
		pos += type == RDMA_NLDEV_ATTR_RES_CM_ID ? NLA_HDRLEN : NLA_ALIGN(attr->nla_len);
	}
	return count;
}

/* This is called after every case, so it uses netlink: starting the rdma tool is too slow. */
int env_count_ids(void)
{
	struct {
		struct nlmsghdr hdr;
		struct nlattr attr;
		uint32_t index;
	} req = {
		.hdr.nlmsg_len = sizeof(req),
		.hdr.nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_RES_CM_ID_GET),
		.hdr.nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP,
		.attr = { NLA_HDRLEN + sizeof(req.index), RDMA_NLDEV_ATTR_DEV_INDEX },
		.index = env.device_index,
	};
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);
	static struct nlmsghdr buf[2048];
	int count = 0;

	CHECK_OK(fd);
	CHECK_OK(send(fd, &req, sizeof(req), 0));
	for (;;) {
		int len = recv(fd, buf, sizeof(buf), 0);

		CHECK_OK(len);
		for (struct nlmsghdr *msg = buf; NLMSG_OK(msg, len); msg = NLMSG_NEXT(msg, len)) {
			CHECK(msg->nlmsg_type != NLMSG_ERROR);
			if (msg->nlmsg_type == NLMSG_DONE) {
				CHECK_EQ(*(int *)NLMSG_DATA(msg), 0);
				close(fd);
				return count;
			}
			count += count_id_entries(NLMSG_DATA(msg), (char *)msg + msg->nlmsg_len);
		}
	}
}

long read_number(const char *path_fmt, ...)
{
	char path[256];
	va_list ap;
	FILE *file;
	long value;

	va_start(ap, path_fmt);
	vsnprintf(path, sizeof(path), path_fmt, ap);
	va_end(ap);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%ld", &value) != 1)
		fail(HERE, "no number in %s: %m", path);
	fclose(file);
	return value;
}

void write_file(const char *path, const char *fmt, ...)
{
	int fd = open(path, O_WRONLY);
	va_list ap;

	va_start(ap, fmt);
	if (fd < 0 || vdprintf(fd, fmt, ap) < 0)
		fail(HERE, "cannot write %s: %m", path);
	va_end(ap);
	close(fd);
}

void shell(const char *fmt, ...)
{
	char command[1024];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(command, sizeof(command), fmt, ap);
	va_end(ap);
	if (system(command))
		fail(HERE, "\"%s\" failed", command);
}

long cm_counter(const char *device, const char *name)
{
	return read_number("/sys/class/infiniband/%s/ports/1/%s", device, name);
}

int enter_netns(const char *name)
{
	int home = open("/proc/thread-self/ns/net", O_RDONLY), away;
	char path[256];

	CHECK(name);
	snprintf(path, sizeof(path), "/run/netns/%s", name);
	away = open(path, O_RDONLY);
	CHECK_OK(setns(away, CLONE_NEWNET));
	close(away);
	return home;
}

void leave_netns(int home)
{
	CHECK_OK(setns(home, CLONE_NEWNET));
	close(home);
}

static int socket_in_peer_netns(int type)
{
	int home = enter_netns(env.peer_netns), fd = socket(AF_INET, type, 0);

	CHECK_OK(fd);
	leave_netns(home);
	return fd;
}

/* Returns a number that no process has had: each append to the file ends at a new offset. */
static unsigned int next_peer_number(void)
{
	char path[256];
	off_t number;
	int fd;

	snprintf(path, sizeof(path), "/run/%s.peers", env.peer_netns);
	fd = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
	CHECK_OK(write(fd, "", 1));
	number = lseek(fd, 0, SEEK_CUR);
	close(fd);
	return number;
}

static union addr link_addr(uint32_t host, int port)
{
	union addr addr = addr_with_port(env.addr, port);

	addr.in.sin_addr.s_addr &= htonl(-LINK_HOSTS);
	addr.in.sin_addr.s_addr |= htonl(host);
	return addr;
}

/*
 * Over a veth pair an ARP reply can come before ib_core waits for it, and the lookup then takes
 * its whole timeout. So resolve the neighbour beforehand, with a UDP datagram.
 */
static void learn_neighbour(union addr addr)
{
	int near = socket(AF_INET, SOCK_DGRAM, 0), far = socket_in_peer_netns(SOCK_DGRAM);

	addr = addr_with_port(addr, DISCARD_PORT);
	CHECK_OK(bind(far, &addr.sa, addr_len(addr)));
	CHECK_OK(sendto(near, "", 1, 0, &addr.sa, addr_len(addr)));
	CHECK(readable(far, PROMPT_MS));
	close(near);
	close(far);
}

int peer_socket(int type, int port, union addr *addr)
{
	int fd = socket_in_peer_netns(type);
	socklen_t len = sizeof(*addr);

	*addr = link_addr(LINK_HOSTS / 2 + next_peer_number() % (LINK_HOSTS / 2 - 1), port);
	CHECK_OK(bind(fd, &addr->sa, addr_len(*addr)));
	CHECK_OK(getsockname(fd, &addr->sa, &len));
	learn_neighbour(*addr);
	return fd;
}

union addr absent_addr(void)
{
	return link_addr(LINK_HOSTS / 4, 7471);
}
