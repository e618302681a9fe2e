// SPDX-License-Identifier: GPL-2.0
/*
 * The daemon's two netlink sockets: NETLINK_RDMA for iw_cm's requests, and generic netlink for
 * the outcomes of connects. Without them the daemon still answers for other hosts.
 */
#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <linux/sock_diag.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "daemon.h"

/* The kernel replays all its mappings before the daemon can read the first. */
#define REQUEST_BUFFER	(32 * 1024 * 1024)
#define OUTCOME_BUFFER	(1024 * 1024)
/* Each queued message is charged to the socket with at least the size of a struct sk_buff. */
#define MIN_MESSAGE_MEMORY	256
#define REOPEN_MS	1000
#define STOCK_REPLY_DELAY_US	1000

union buffer {
	struct nlmsghdr header;
	char bytes[16384];
};

static struct mnl_socket *requests, *outcomes;
static struct family_event family;
static int64_t reopen_at = NEVER, next_reopen;

int kernel_request_fd(void)
{
	return requests ? mnl_socket_get_fd(requests) : -1;
}

int kernel_outcome_fd(void)
{
	return outcomes ? mnl_socket_get_fd(outcomes) : -1;
}

static bool join_group(struct mnl_socket *socket, uint32_t group)
{
	return !mnl_socket_setsockopt(socket, NETLINK_ADD_MEMBERSHIP, &group, sizeof(group));
}

static struct mnl_socket *open_socket(int protocol, uint32_t group, int buffer_size)
{
	struct mnl_socket *socket = mnl_socket_open2(protocol, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (socket && !mnl_socket_bind(socket, 0, MNL_SOCKET_AUTOPID) &&
	    join_group(socket, group)) {
		enlarge_receive_buffer(mnl_socket_get_fd(socket), buffer_size);
		return socket;
	}
	host_log("cannot open netlink protocol %d: %m; serving other hosts only", protocol);
	if (socket)
		mnl_socket_close(socket);
	return NULL;
}

static void send_to_kernel(struct mnl_socket *socket, struct nlmsghdr *header)
{
	if (!socket)
		return;
	/* The stock iw_cm takes the daemon's netlink address from this field. */
	header->nlmsg_pid = mnl_socket_get_portid(socket);
	if (mnl_socket_sendto(socket, header, header->nlmsg_len) < 0)
		host_log("cannot write to the kernel: %m");
}

void host_send_to_kernel(const struct message *message)
{
	union buffer buffer;

	send_to_kernel(requests, message_encode(message, &buffer));
}

/* Call @handler for each message of one datagram. Returns 0, or an errno: EAGAIN if none waits. */
static int receive(struct mapper *mapper, struct mnl_socket *socket,
		   void (*handler)(struct mapper *mapper, const struct nlmsghdr *header))
{
	struct sockaddr_nl from = {};
	socklen_t from_len = sizeof(from);
	union buffer buffer;
	int len = recvfrom(mnl_socket_get_fd(socket), &buffer, sizeof(buffer), 0,
			   (struct sockaddr *)&from, &from_len);

	if (len < 0)
		return errno;
	if (from.nl_pid)
		return 0;
	for (const struct nlmsghdr *header = &buffer.header; mnl_nlmsg_ok(header, len);
	     header = mnl_nlmsg_next(header, &len))
		handler(mapper, header);
	return 0;
}

/* Look up the family, which also loads rdma_cm. The reply looks like a NEWFAMILY notification. */
static void find_family(void)
{
	union buffer buffer;

	send_to_kernel(outcomes, family_request_encode(&buffer));
}

static void handle_generic_message(struct mapper *mapper, const struct nlmsghdr *header)
{
	struct family_event event;
	struct outcome outcome;

	if (header->nlmsg_type == GENL_ID_CTRL && !family_event_parse(header, &event)) {
		family = event;
		mapper->has_outcomes = event.group && join_group(outcomes, event.group);
		mapper_lost_outcomes(mapper);
	} else if (family.id && header->nlmsg_type == family.id &&
		   !outcome_parse(header, &outcome)) {
		mapper_handle_outcome(mapper, &outcome);
	}
}

static void receive_outcomes(struct mapper *mapper)
{
	bool overrun = false;
	int error = 0;

	while (outcomes && (!error || error == ENOBUFS)) {
		error = receive(mapper, outcomes, handle_generic_message);
		overrun |= error == ENOBUFS;
	}
	if (overrun) {
		mapper_lost_outcomes(mapper);
		find_family();
	}
}

static void handle_netlink_error(struct mapper *mapper, const struct nlmsghdr *header)
{
	const struct nlmsgerr *error = mnl_nlmsg_get_payload(header);

	if (mnl_nlmsg_get_payload_len(header) < sizeof(*error) || !error->error)
		return;
	if (RDMA_NL_GET_OP(error->msg.nlmsg_type) == RDMA_NL_IWPM_HELLO)
		host_log("no iw_cm here (%s): %s; serving other hosts only",
			 strerror(-error->error),
			 "it needs the module, CAP_NET_ADMIN and the initial network namespace");
	else if (RDMA_NL_GET_OP(error->msg.nlmsg_type) != RDMA_NL_IWPM_MAPINFO &&
		 mapper_log_ratelimit(mapper))
		host_log("the kernel refuses operation %d: %s",
			 RDMA_NL_GET_OP(error->msg.nlmsg_type), strerror(-error->error));
}

/*
 * The stock iw_cm crashes if a reply arrives before the requester has begun to wait for it. There
 * is no way to see when it has, so this delay only makes the crash unlikely.
 */
static void delay_reply_for_stock(const struct message *message)
{
	bool needs_reply = message->op == RDMA_NL_IWPM_REG_PID ||
			   message->op == RDMA_NL_IWPM_ADD_MAPPING ||
			   message->op == RDMA_NL_IWPM_QUERY_MAPPING;

	/* Our own iw_cm sends a role, and needs no delay. */
	if (needs_reply && !message->role)
		usleep(STOCK_REPLY_DELAY_US);
}

static void handle_request(struct mapper *mapper, const struct nlmsghdr *header)
{
	struct message message;
	const char *error_text;

	if (header->nlmsg_type == NLMSG_ERROR)
		handle_netlink_error(mapper, header);
	if (header->nlmsg_type < NLMSG_MIN_TYPE)
		return;
	error_text = message_parse(header, &message);
	delay_reply_for_stock(&message);
	/*
	 * Read the clock again, so that a query's timeout excludes its wait behind other
	 * messages.
	 */
	mapper->now = clock_ms();
	if (error_text) {
		if (mapper_log_ratelimit(mapper))
			host_log("bad operation %d from the kernel: %s", message.op, error_text);
		/* Reply with an error, or the sender would go on waiting. */
		message.op = RDMA_NL_IWPM_HANDLE_ERR;
		message.error = IWPM_ERROR_BAD_MESSAGE;
		host_send_to_kernel(&message);
		return;
	}
	/*
	 * This query may retry a failed connect. That failure was reported earlier, but on the
	 * other socket, and has to invalidate the cache first.
	 */
	if (message.op == RDMA_NL_IWPM_QUERY_MAPPING)
		receive_outcomes(mapper);
	mapper_handle_message(mapper, &message);
}

static void open_requests(void)
{
	requests = open_socket(NETLINK_RDMA, RDMA_NL_GROUP_IWPM, REQUEST_BUFFER);
	host_send_to_kernel(&(struct message) { .op = RDMA_NL_IWPM_HELLO });
	host_send_to_kernel(&(struct message) { .op = RDMA_NL_IWPM_MAPINFO });
}

/* The socket has overflowed, and a removal may have been lost. Start over as a new daemon would. */
static void resync_after_overrun(struct mapper *mapper)
{
	host_log("messages from the kernel were lost; asking for its mappings again");
	mnl_socket_close(requests);
	requests = NULL;
	mapper_lost_kernel(mapper);
	reopen_at = next_reopen;
	next_reopen = mapper->now + REOPEN_MS;
}

/* Returns an upper bound on the number of messages that wait on the request socket. */
static unsigned int max_queued_messages(void)
{
	uint32_t memory[SK_MEMINFO_VARS] = {};
	socklen_t size = sizeof(memory);

	if (requests)
		getsockopt(mnl_socket_get_fd(requests), SOL_SOCKET, SO_MEMINFO, memory, &size);
	return memory[SK_MEMINFO_RMEM_ALLOC] / MIN_MESSAGE_MEMORY;
}

/* This takes one system call, where kernel_receive() takes three to find nothing. */
bool kernel_has_input(void)
{
	struct pollfd fds[] = {
		{ kernel_request_fd(), POLLIN, 0 },
		{ kernel_outcome_fd(), POLLIN, 0 },
	};

	return !requests || poll(fds, ARRAY_SIZE(fds), 0);
}

/*
 * Handle all messages that are waiting now, but not all that arrive meanwhile: a flood from the
 * local kernel must not starve the peers.
 */
void kernel_receive(struct mapper *mapper)
{
	unsigned int left = max_queued_messages();
	int error;

	receive_outcomes(mapper);
	do {
		if (mapper->now >= reopen_at) {
			reopen_at = NEVER;
			open_requests();
		}
		error = requests ? receive(mapper, requests, handle_request) : EAGAIN;
		if (error == ENOBUFS)
			resync_after_overrun(mapper);
	} while (error == ENOBUFS || (!error && left--));
}

void kernel_open(struct mapper *mapper)
{
	/*
	 * The multicast group of the generic netlink controller has the same number as its
	 * family.
	 */
	outcomes = open_socket(NETLINK_GENERIC, GENL_ID_CTRL, OUTCOME_BUFFER);
	find_family();
	open_requests();
	kernel_receive(mapper);
	if (!mapper->has_outcomes)
		host_log("the kernel reports no outcomes, so no answer will be cached");
}
