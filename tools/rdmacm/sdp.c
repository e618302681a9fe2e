// SPDX-License-Identifier: GPL-2.0
/* rdmacm sdp: list the SDP sockets through sock_diag, and show SDP's counters. */
#include <arpa/inet.h>
#include <errno.h>
#include <string.h>
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <rdma/sdp.h>

#include "rdmacm.h"
#include "socket_holder.h"

static const char usage[] =
	"Usage: rdmacm sdp [ show [ state STATE ] [ port PORT ] ]\n"
	"       rdmacm sdp stats\n"
	"       rdmacm sdp cgroup [ show | { add | del } { PATH | self } ]\n";

/* The states have TCP's numbers, and the names that ss(8) uses. */
static const char * const states[] = {
	NULL, "established", "syn-sent", "syn-recv", "fin-wait-1", "fin-wait-2", "time-wait",
	"closed", "close-wait", "last-ack", "listening", "closing",
};

struct filter {
	uint32_t states;
	unsigned int port;
};

static void sdp_show_endpoint(const char *key, const char *port_key, int family,
			      const void *address, uint16_t port)
{
	char text[INET6_ADDRSTRLEN];

	inet_ntop(family, address, text, sizeof(text));
	output_string(key, key, text);
	output_number(port_key, "port", ntohs(port));
}

static void sdp_show_info(const struct nlattr *attr)
{
	static const char * const transports[] = {
		[SDP_TRANSPORT_INFINIBAND] = "infiniband",
		[SDP_TRANSPORT_ROCE] = "roce",
		[SDP_TRANSPORT_IWARP] = "iwarp",
	};
	size_t size = mnl_attr_get_payload_len(attr);
	struct sdp_info info = {};

	memcpy(&info, mnl_attr_get_payload(attr), size < sizeof(info) ? size : sizeof(info));
	info.device[sizeof(info.device) - 1] = 0;
	if (info.tcp_port)
		output_number("tcp_port", "tcp-port", info.tcp_port);
	if (info.transport == SDP_TRANSPORT_NONE)
		return;
	output_link(info.device, info.port);
	output_string("transport", "transport",
		      name_of(transports, ARRAY_SIZE(transports), info.transport));
	output_number("qp", "qp", info.qp_num);
	output_number("sent_copied", "sent", info.sent_copied);
	output_number("sent_by_read", "by-read", info.sent_by_read);
	output_number("received_copied", "received", info.received_copied);
	output_number("received_by_read", "by-read", info.received_by_read);
}

static void sdp_show_process(uint32_t inode)
{
	const struct socket_holder *holder = find_socket_holder(inode);

	if (!holder)
		return;
	output_string("owner", "owner", holder->name);
	output_number("pid", "pid", holder->pid);
}

static void sdp_show_socket(const struct nlmsghdr *message, void *context)
{
	const struct inet_diag_msg *sock = mnl_nlmsg_get_payload(message);
	const struct inet_diag_sockid *id = &sock->id;
	const struct filter *filter = context;
	const struct nlattr *attr;

	if (filter->port && filter->port != ntohs(id->idiag_sport) &&
	    filter->port != ntohs(id->idiag_dport))
		return;
	output_record();
	output_string("state", NULL, name_of(states, ARRAY_SIZE(states), sock->idiag_state));
	sdp_show_endpoint("local", "local_port", sock->idiag_family, id->idiag_src,
			  id->idiag_sport);
	if (id->idiag_dport)
		sdp_show_endpoint("peer", "peer_port", sock->idiag_family, id->idiag_dst,
				  id->idiag_dport);
	output_number("recv_q", "recv-q", sock->idiag_rqueue);
	output_number("send_q", "send-q", sock->idiag_wqueue);
	output_number("uid", "uid", sock->idiag_uid);
	output_number("inode", "inode", sock->idiag_inode);
	sdp_show_process(sock->idiag_inode);
	mnl_attr_for_each(attr, message, sizeof(*sock))
		if (mnl_attr_get_type(attr) == INET_DIAG_INFO)
			sdp_show_info(attr);
}

static void sdp_show_family(int family, struct filter *filter)
{
	uint32_t buffer[32] = {};
	struct nlmsghdr *header = mnl_nlmsg_put_header(buffer);
	struct inet_diag_req_v2 *request = mnl_nlmsg_put_extra_header(header, sizeof(*request));
	int error;

	header->nlmsg_type = SOCK_DIAG_BY_FAMILY;
	header->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	request->sdiag_family = family;
	request->idiag_states = filter->states;
	request->idiag_ext = 1 << (INET_DIAG_INFO - 1);
	mnl_attr_put_u32(header, INET_DIAG_REQ_PROTOCOL, IPPROTO_SDP);
	error = dump_sockets(header, sdp_show_socket, filter);
	/* ENOENT means that the module sdp is not loaded, so there are no sockets. */
	if (error && error != ENOENT)
		die(EXIT_REFUSED, NULL, "cannot list the sockets: %s", strerror(error));
}

static uint32_t take_state(struct words *words)
{
	size_t state;

	for (state = 1; state < ARRAY_SIZE(states); state++)
		if (take_if(words, states[state]))
			return 1U << state;
	die(EXIT_SYNTAX, NULL, "\"%s\" is not a state such as listening or established",
	    take_word(words, "a state"));
}

static int sdp_show(struct words *words)
{
	struct filter filter = {};

	while (has_word(words)) {
		if (take_if(words, "state"))
			filter.states |= take_state(words);
		else if (!take_if(words, "port"))
			take_end(words);
		else if (!parse_number(take_word(words, "a port"), UINT16_MAX, &filter.port) ||
			 !filter.port)
			die(EXIT_SYNTAX, NULL, "\"%s\" is not a port", words->next[-1]);
	}
	filter.states = filter.states ?: ~0U;
	output_list(NULL);
	sdp_show_family(AF_INET, &filter);
	sdp_show_family(AF_INET6, &filter);
	return EXIT_OK;
}

static int sdp_stats(struct words *words)
{
	char name[64];
	unsigned long long value;
	FILE *file;

	take_end(words);
	file = fopen(SDP_COUNTERS_FILE, "re");
	if (!file)
		die(EXIT_REFUSED, NULL, "%s",
		    errno == ENOENT ? "the module sdp is not loaded" : strerror(errno));
	output_list(NULL);
	while (fscanf(file, "%63s %llu", name, &value) == 2) {
		output_record();
		output_string("name", NULL, name);
		output_number("value", NULL, value);
	}
	fclose(file);
	return EXIT_OK;
}

int sdp_main(struct words *words)
{
	static const struct command commands[] = {
		{ "show", sdp_show }, { "list", sdp_show }, { "stats", sdp_stats },
		{ "cgroup", sdp_cgroup_main }, {}
	};

	return run_command(words, commands, usage);
}
