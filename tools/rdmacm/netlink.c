// SPDX-License-Identifier: GPL-2.0
/*
 * Netlink requests, dumps and notifications. When the kernel refuses a request, the extended ack
 * is traced back to the word on the command line, or in the file, that caused it.
 */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/genetlink.h>
#include <linux/rtnetlink.h>

#include "rdmacm.h"

/* This holds the maximum number of rules and as many ports, yet fits a default socket buffer. */
#define REQUEST_SIZE	(192 * 1024)
#define REPLY_SIZE	32768
#define DUMP_TRIES	10
#define NOTIFY_RCVBUF	(8 << 20)

/* The word from which the attributes at @offset in a request, and after it, were made. */
struct attr_source {
	uint32_t offset;
	char *where;
	char *word;
};

struct request {
	struct nlmsghdr *header;
	struct nlattr *nest;
	struct attr_source *sources;
	size_t source_count;
	bool optional;		/* an older rdma_cm may not know the command */
	bool may_be_absent;	/* see request_run_if_present() */
	bool streamed;		/* see request_dump_streamed() */
};

/* What is to be done with each reply. */
struct receiver {
	void (*callback)(const struct reply *reply, void *context);
	void *context;
};

/* The whole response is collected first, so that an interrupted dump can be retried unseen. */
struct response {
	char *messages;
	size_t size;
	size_t capacity;
	bool interrupted;
	int error;
	char *text;
	uint32_t offset;
};

static struct mnl_socket *notify_socket;

static struct mnl_socket *new_socket(int bus)
{
	struct mnl_socket *sock = mnl_socket_open(bus);
	int on = 1;

	if (!sock || mnl_socket_bind(sock, 0, MNL_SOCKET_AUTOPID) ||
	    mnl_socket_setsockopt(sock, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(sock, NETLINK_CAP_ACK, &on, sizeof(on)))
		die(EXIT_REFUSED, NULL, "cannot open a netlink socket: %s", strerror(errno));
	return sock;
}

static struct mnl_socket *open_socket(int bus)
{
	static struct mnl_socket *socks[MAX_LINKS];

	socks[bus] = socks[bus] ?: new_socket(bus);
	return socks[bus];
}

/* Parse an NLMSG_ERROR or an NLMSG_DONE. Both begin with an errno. */
static void read_status(const struct nlmsghdr *message, struct response *response)
{
	size_t fixed = message->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	const struct nlattr *attr;

	response->error = -*(const int *)mnl_nlmsg_get_payload(message);
	if (!(message->nlmsg_flags & NLM_F_ACK_TLVS))
		return;
	mnl_attr_for_each(attr, message, fixed) {
		if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG)
			response->text = check_alloc(strdup(mnl_attr_get_str(attr)));
		else if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_OFFS)
			response->offset = mnl_attr_get_u32(attr);
	}
}

static void collect(struct response *response, const struct nlmsghdr *message)
{
	if (response->size + message->nlmsg_len > response->capacity) {
		response->capacity = 2 * (response->size + message->nlmsg_len);
		response->messages = check_alloc(realloc(response->messages, response->capacity));
	}
	memcpy(response->messages + response->size, message, message->nlmsg_len);
	response->size += message->nlmsg_len;
}

static void deliver(const struct receiver *receiver, const struct nlmsghdr *message)
{
	struct reply reply = reply_parse(message);

	receiver->callback(&reply, receiver->context);
}

/* The replies go to @stream as they arrive or, if that is NULL, into the response. */
static struct response transact(int bus, const struct nlmsghdr *request,
				const struct receiver *stream)
{
	static uint32_t buffer[REPLY_SIZE / sizeof(uint32_t)];
	struct mnl_socket *sock = open_socket(bus);
	const struct nlmsghdr *message;
	struct response response = {};
	int left;

	if (mnl_socket_sendto(sock, request, request->nlmsg_len) < 0)
		die(EXIT_REFUSED, NULL, "cannot ask the kernel: %s", strerror(errno));
	for (;;) {
		left = mnl_socket_recvfrom(sock, buffer, sizeof(buffer));
		if (left < 0)
			die(EXIT_REFUSED, NULL, "no answer from the kernel: %s", strerror(errno));
		for (message = (void *)buffer; mnl_nlmsg_ok(message, left);
		     message = mnl_nlmsg_next(message, &left)) {
			response.interrupted |= !!(message->nlmsg_flags & NLM_F_DUMP_INTR);
			if (message->nlmsg_type < NLMSG_MIN_TYPE) {
				read_status(message, &response);
				return response;
			}
			if (stream)
				deliver(stream, message);
			else
				collect(&response, message);
		}
	}
}

static struct nlmsghdr *put_header(void *buffer, uint16_t family, uint8_t command, uint16_t flags)
{
	struct nlmsghdr *header = mnl_nlmsg_put_header(buffer);
	struct genlmsghdr *genl = mnl_nlmsg_put_extra_header(header, sizeof(*genl));

	header->nlmsg_type = family;
	header->nlmsg_flags = NLM_F_REQUEST | flags;
	genl->cmd = command;
	genl->version = RDMA_CM_FAMILY_VERSION;
	return header;
}

struct family {
	uint16_t id;
	uint32_t group;
};

static uint32_t find_group(const struct nlattr *groups, const char *wanted)
{
	const struct nlattr *group, *attr;

	mnl_attr_for_each_nested(group, groups) {
		bool found = false;
		uint32_t id = 0;

		mnl_attr_for_each_nested(attr, group) {
			if (mnl_attr_get_type(attr) == CTRL_ATTR_MCAST_GRP_ID)
				id = mnl_attr_get_u32(attr);
			else if (mnl_attr_get_type(attr) == CTRL_ATTR_MCAST_GRP_NAME)
				found = !strcmp(mnl_attr_get_str(attr), wanted);
		}
		if (found)
			return id;
	}
	return 0;
}

/* The id is 0 if there is no such family. Asking loads rdma_cm, if ours is installed. */
static struct family look_up_family(const char *group)
{
	uint32_t buffer[16] = {};
	struct nlmsghdr *header = put_header(buffer, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_ACK);
	const struct nlattr *attr;
	struct family family = {};
	struct response response;

	mnl_attr_put_strz(header, CTRL_ATTR_FAMILY_NAME, RDMA_CM_FAMILY_NAME);
	response = transact(NETLINK_GENERIC, header, NULL);
	if (response.size)
		mnl_attr_for_each(attr, (struct nlmsghdr *)response.messages, GENL_HDRLEN) {
			if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
				family.id = mnl_attr_get_u16(attr);
			else if (mnl_attr_get_type(attr) == CTRL_ATTR_MCAST_GROUPS && group)
				family.group = find_group(attr, group);
		}
	free(response.messages);
	return family;
}

bool rdma_cm_is_ours(void)
{
	return look_up_family(NULL).id;
}

static struct family find_family(const char *group)
{
	struct family family = look_up_family(group);

	if (family.id)
		return family;
	if (!access("/sys/module/rdma_cm", F_OK))
		die(EXIT_REFUSED, NULL, "the loaded rdma_cm is the distribution's, %s",
		    "which this tool cannot talk to; see \"rdmacm status\"");
	die(EXIT_REFUSED, NULL, "no rdma_cm that this tool can talk to is installed");
}

struct request *request_new(uint8_t command, uint16_t flags)
{
	struct request *request = check_alloc(calloc(1, sizeof(*request)));

	/*
	 * The family's id is filled in on sending, so syntax errors show even without the module.
	 */
	request->header =
		put_header(check_alloc(calloc(1, REQUEST_SIZE)), 0, command, flags | NLM_F_ACK);
	return request;
}

void request_mark_source(struct request *request, const char *where, const char *word)
{
	request->sources = check_alloc(reallocarray(request->sources, request->source_count + 1,
						    sizeof(*request->sources)));
	request->sources[request->source_count++] = (struct attr_source) {
		.offset = request->header->nlmsg_len,
		.where = where ? check_alloc(strdup(where)) : NULL,
		.word = check_alloc(strdup(word)),
	};
}

static const struct attr_source *source_at_offset(const struct request *request, uint32_t offset)
{
	size_t i = request->source_count;

	while (i && request->sources[i - 1].offset > offset)
		i--;
	return i ? &request->sources[i - 1] : NULL;
}

static void check_fitted(const struct request *request, bool fitted)
{
	const struct attr_source *last = source_at_offset(request, UINT32_MAX);

	if (!fitted)
		die(EXIT_SYNTAX, last ? last->where : NULL, "too many lines; the limit is %d rules",
		    RDMA_CM_MAX_RULES);
}

void request_put(struct request *request, uint16_t type, const void *data, size_t size)
{
	check_fitted(request, mnl_attr_put_check(request->header, REQUEST_SIZE, type, size, data));
}

void request_put_u32(struct request *request, uint16_t type, uint32_t value)
{
	request_put(request, type, &value, sizeof(value));
}

bool request_has(const struct request *request, uint16_t type)
{
	return reply_parse(request->header).attrs[type];
}

void request_begin_nest(struct request *request, uint16_t type)
{
	request->nest = mnl_attr_nest_start_check(request->header, REQUEST_SIZE, type);
	check_fitted(request, request->nest);
}

void request_end_nest(struct request *request)
{
	mnl_attr_nest_end(request->header, request->nest);
}

static void die_refused(const struct request *request, const struct response *response)
{
	const struct attr_source *source = source_at_offset(request, response->offset);
	const char *text = response->text ?: strerror(response->error);

	if (response->error == EPERM)
		die(EXIT_REFUSED, NULL, "changes need CAP_NET_ADMIN in this network namespace");
	if (response->error == EOPNOTSUPP && !response->text)
		die(EXIT_REFUSED, NULL, "the loaded rdma_cm is older than this tool; reload it");
	if (source)
		die(EXIT_REFUSED, source->where, "\"%s\": %s", source->word, text);
	die(EXIT_REFUSED, NULL, "%s", text);
}

void request_free(struct request *request)
{
	while (request->source_count--) {
		free(request->sources[request->source_count].where);
		free(request->sources[request->source_count].word);
	}
	free(request->sources);
	free(request->header);
	free(request);
}

static bool is_expected_error(const struct request *request, int error)
{
	return (request->optional && error == EOPNOTSUPP) ||
	       (request->may_be_absent && (error == ENOENT || error == ENOTCONN));
}

/* Returns false after an error that the request expects. */
static bool send_request(struct request *request, const struct receiver *receiver)
{
	const struct nlmsghdr *message;
	struct response response = {};
	static uint16_t family;
	int tries = 0, left;

	family = family ?: find_family(NULL).id;
	request->header->nlmsg_type = family;
	do {
		if (tries++ == DUMP_TRIES)
			die(EXIT_REFUSED, NULL, "the list keeps changing");
		free(response.messages);
		response = transact(NETLINK_GENERIC, request->header,
				    request->streamed ? receiver : NULL);
		if (response.error && !is_expected_error(request, response.error))
			die_refused(request, &response);
	} while (response.interrupted && !request->streamed);
	request_free(request);
	free(response.text);

	left = receiver->callback ? response.size : 0;
	for (message = (void *)response.messages; left && mnl_nlmsg_ok(message, left);
	     message = mnl_nlmsg_next(message, &left))
		deliver(receiver, message);
	free(response.messages);
	return !response.error;
}

void request_run(struct request *request,
		 void (*callback)(const struct reply *reply, void *context), void *context)
{
	send_request(request, &(struct receiver) { callback, context });
}

bool request_run_if_present(struct request *request)
{
	request->may_be_absent = true;
	return send_request(request, &(struct receiver) {});
}

void request_dump(uint8_t command, void (*callback)(const struct reply *reply, void *context),
		  void *context)
{
	request_run(request_new(command, NLM_F_DUMP), callback, context);
}

void request_dump_streamed(uint8_t command,
			   void (*callback)(const struct reply *reply, void *context),
			   void *context)
{
	struct request *request = request_new(command, NLM_F_DUMP);

	request->streamed = true;
	request_run(request, callback, context);
}

bool request_dump_optional(uint8_t command,
			   void (*callback)(const struct reply *reply, void *context),
			   void *context)
{
	struct request *request = request_new(command, NLM_F_DUMP);

	request->optional = true;
	return send_request(request, &(struct receiver) { callback, context });
}

static int dump_other(int bus, const struct nlmsghdr *request,
		      void (*callback)(const struct nlmsghdr *message, void *context),
		      void *context)
{
	struct response response = transact(bus, request, NULL);
	const struct nlmsghdr *message = (void *)response.messages;
	int left = response.size;

	for (; left && mnl_nlmsg_ok(message, left); message = mnl_nlmsg_next(message, &left))
		callback(message, context);
	free(response.messages);
	free(response.text);
	return response.error;
}

int dump_sockets(const struct nlmsghdr *request,
		 void (*callback)(const struct nlmsghdr *message, void *context), void *context)
{
	return dump_other(NETLINK_SOCK_DIAG, request, callback, context);
}

void dump_routing(uint16_t type, uint8_t family,
		  void (*callback)(const struct nlmsghdr *message, void *context), void *context)
{
	struct {
		struct nlmsghdr header;
		struct rtmsg body;
	} request = {
		{ .nlmsg_len = sizeof(request), type, NLM_F_REQUEST | NLM_F_DUMP, 0, 0 },
		{ .rtm_family = family },
	};

	dump_other(NETLINK_ROUTE, &request.header, callback, context);
}

const struct nlattr *find_attr(const struct nlmsghdr *message, size_t header_size, uint16_t type)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, header_size)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

void subscribe(const char *group)
{
	struct family family = find_family(group);
	int fd, rcvbuf = NOTIFY_RCVBUF;

	notify_socket = new_socket(NETLINK_GENERIC);
	fd = mnl_socket_get_fd(notify_socket);
	if (!family.group)
		die(EXIT_REFUSED, NULL, "the loaded rdma_cm is too old to be watched");
	/* In a user namespace only SO_RCVBUF is allowed, which the system's limit caps. */
	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &rcvbuf, sizeof(rcvbuf)))
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &rcvbuf, sizeof(rcvbuf));
	if (setsockopt(fd, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, &family.group, sizeof(uint32_t)))
		die(EXIT_REFUSED, NULL, "%s", errno != EPERM ? strerror(errno) :
		    "watching needs CAP_NET_ADMIN in this network namespace");
}

enum notify_status next_notification(struct reply *notification, int timeout_ms)
{
	static uint32_t buffer[REPLY_SIZE / sizeof(uint32_t)];
	struct pollfd wait = { mnl_socket_get_fd(notify_socket), POLLIN, 0 };
	int size;

	if (!poll(&wait, 1, timeout_ms))
		return NOTIFY_TIMEOUT;
	size = mnl_socket_recvfrom(notify_socket, buffer, sizeof(buffer));
	if (size < 0 && errno == ENOBUFS)
		return NOTIFY_OVERRUN;
	if (size < 0 || !mnl_nlmsg_ok((void *)buffer, size))
		die(EXIT_REFUSED, NULL, "no word from the kernel: %s", strerror(errno));
	*notification = reply_parse((void *)buffer);
	return NOTIFY_RECEIVED;
}
