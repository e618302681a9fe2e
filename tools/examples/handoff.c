// SPDX-License-Identifier: GPL-2.0
/*
 * Talk over an ordinary TCP socket, convert that connection to iWARP, and use RDMA Write, RDMA
 * Read and Send on it. Run one on each side; either side may be the MPA Initiator:
 *
 *	handoff listen 192.0.2.1 7471 responder
 *	handoff connect 192.0.2.1 7471 initiator [crc] [revision-1] [peer-to-peer]
 *
 * With peer-to-peer, given to both, the Responder sends first.
 *
 * Build it in this folder. The -I is needed only if the tools, with their headers, are not
 * installed.
 *
 *	cc -I../../include/uapi handoff.c -lrdmacm -libverbs -o handoff
 */
#include <endian.h>
#include <err.h>
#include <netdb.h>
#include <rdma/rdma_cm_options.h>
#include <rdma/rdma_verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLOCK_LEN	4096
#define TIMEOUT_MS	5000

#define MUST(call)	must(call, #call)

static const char greeting[] = "Hello, in plain TCP\n";
static const char question[] = "Shall we switch?\n";
static const char consent[] = "Yes, from here on\n";
static const char note[] = "Look at what I wrote";

/* Each side registers this memory, and sends its address and rkey as private data. */
static struct memory {
	uint8_t own[BLOCK_LEN];
	uint8_t written[BLOCK_LEN];
	uint8_t read[BLOCK_LEN];
	char note_out[sizeof(note)];
	char note_in[sizeof(note)];
} memory;

static struct region {
	uint64_t address;
	uint32_t key;
	uint32_t unused;
} own_region, peer_region;

static struct rdma_event_channel *channel;
static struct ibv_mr *mr;
static bool initiator;

static void must(long result, const char *what)
{
	if (result < 0)
		err(EXIT_FAILURE, "%s", what);
}

static int open_tcp(bool passive, const char *host, const char *port)
{
	struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *to;
	int ret = getaddrinfo(host, port, &hints, &to), fd, accepted, on = 1;

	if (ret)
		errx(EXIT_FAILURE, "%s port %s: %s", host, port, gai_strerror(ret));
	fd = socket(to->ai_family, SOCK_STREAM, 0);
	MUST(fd);
	if (passive) {
		MUST(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
		MUST(bind(fd, to->ai_addr, to->ai_addrlen));
		MUST(listen(fd, 1));
		accepted = accept(fd, NULL, NULL);
		MUST(accepted);
		close(fd);
		fd = accepted;
	} else {
		MUST(connect(fd, to->ai_addr, to->ai_addrlen));
	}
	freeaddrinfo(to);
	return fd;
}

static void tcp_send_line(int fd, const char *line)
{
	MUST(send(fd, line, strlen(line), 0));
}

/* Read exactly the line and no more: the next byte may already belong to MPA. */
static void tcp_expect_line(int fd, const char *line)
{
	char got[64] = {};

	MUST(recv(fd, got, strlen(line), MSG_WAITALL));
	if (strcmp(got, line))
		errx(EXIT_FAILURE, "the peer said something else");
	printf("TCP:  received %s", got);
}

/* Wait for an event of this type, keep the peer's region if it has one, and return its id. */
static struct rdma_cm_id *wait_for_event(enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	MUST(rdma_get_cm_event(channel, &event));
	if (event->event != type)
		errx(EXIT_FAILURE, "%s: %s", rdma_event_str(event->event),
		     strerror(-event->status));
	if (event->param.conn.private_data_len == sizeof(peer_region))
		memcpy(&peer_region, event->param.conn.private_data, sizeof(peer_region));
	id = event->id;
	rdma_ack_cm_event(event);
	return id;
}

/* Give the TCP connection to @id. On success the kernel closes @fd. */
static void hand_off(struct rdma_cm_id *id, int fd, uint32_t flags, const char *last_message)
{
	struct {
		struct rdma_handoff_option option;
		char last_message[64];
	} value = { .option = { .fd = fd, .flags = flags } };
	size_t len = strlen(last_message);

	value.option.role = initiator ? RDMA_HANDOFF_INITIATOR : RDMA_HANDOFF_RESPONDER;
	memcpy(value.last_message, last_message, len);
	MUST(rdma_set_option(id, RDMA_OPTION_CM, RDMA_OPTION_CM_HANDOFF, &value,
			     sizeof(value.option) + len));
}

static struct rdma_conn_param prepare_qp(struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr attr = {
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = 1,
	};

	MUST(rdma_create_qp(id, NULL, &attr));
	mr = ibv_reg_mr(id->pd, &memory, sizeof(memory),
			IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ);
	if (!mr)
		err(EXIT_FAILURE, "ibv_reg_mr");
	MUST(rdma_post_recv(id, NULL, memory.note_in, sizeof(note), mr));
	own_region.address = htobe64((uintptr_t)&memory);
	own_region.key = htobe32(mr->rkey);
	return (struct rdma_conn_param) {
		.private_data = &own_region,
		.private_data_len = sizeof(own_region),
		.responder_resources = 1,
		.initiator_depth = 1,
	};
}

/* The id is bound to the socket's IP address, which selects the device, but not to its port. */
static struct sockaddr *local_host(int fd)
{
	static struct sockaddr_in6 address;
	socklen_t len = sizeof(address);

	MUST(getsockname(fd, (struct sockaddr *)&address, &len));
	address.sin6_port = 0;	/* the port has the same offset in both families */
	return (struct sockaddr *)&address;
}

static struct rdma_cm_id *initiate(int fd, uint32_t flags)
{
	struct sockaddr_storage peer;
	socklen_t len = sizeof(peer);
	struct rdma_conn_param param;
	struct rdma_cm_id *id;

	MUST(getpeername(fd, (struct sockaddr *)&peer, &len));
	MUST(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
	MUST(rdma_resolve_addr(id, local_host(fd), (struct sockaddr *)&peer, TIMEOUT_MS));
	wait_for_event(RDMA_CM_EVENT_ADDR_RESOLVED);
	MUST(rdma_resolve_route(id, TIMEOUT_MS));
	wait_for_event(RDMA_CM_EVENT_ROUTE_RESOLVED);
	param = prepare_qp(id);

	tcp_send_line(fd, question);
	tcp_expect_line(fd, consent);
	hand_off(id, fd, flags, "");
	MUST(rdma_connect(id, &param));
	return wait_for_event(RDMA_CM_EVENT_ESTABLISHED);
}

static struct rdma_cm_id *respond(int fd, uint32_t flags)
{
	struct rdma_cm_id *listener, *id;
	struct rdma_conn_param param;

	MUST(rdma_create_id(channel, &listener, NULL, RDMA_PS_TCP));
	MUST(rdma_bind_addr(listener, local_host(fd)));

	tcp_expect_line(fd, question);
	hand_off(listener, fd, flags & RDMA_HANDOFF_CRC, consent);
	id = wait_for_event(RDMA_CM_EVENT_CONNECT_REQUEST);
	MUST(rdma_destroy_id(listener));
	param = prepare_qp(id);
	MUST(rdma_accept(id, &param));
	return wait_for_event(RDMA_CM_EVENT_ESTABLISHED);
}

static uint8_t byte_at(size_t offset, bool of_initiator)
{
	return offset % 251 + of_initiator;
}

static void check_block(const uint8_t *block, const char *how)
{
	for (size_t i = 0; i < BLOCK_LEN; i++)
		if (block[i] != byte_at(i, !initiator))
			errx(EXIT_FAILURE, "%s: byte %zu is wrong", how, i);
	printf("RDMA: %s: %d bytes, all correct\n", how, BLOCK_LEN);
}

static void wait_for_completion(struct rdma_cm_id *id, bool send)
{
	struct ibv_wc wc;

	MUST(send ? rdma_get_send_comp(id, &wc) : rdma_get_recv_comp(id, &wc));
	if (wc.status)
		errx(EXIT_FAILURE, "%s", ibv_wc_status_str(wc.status));
}

static void write_read_send(struct rdma_cm_id *id)
{
	uint64_t base = be64toh(peer_region.address);
	uint32_t key = be32toh(peer_region.key);

	MUST(rdma_post_write(id, NULL, memory.own, BLOCK_LEN, mr, 0,
			     base + offsetof(struct memory, written), key));
	wait_for_completion(id, true);
	MUST(rdma_post_read(id, NULL, memory.read, BLOCK_LEN, mr, 0,
			    base + offsetof(struct memory, own), key));
	wait_for_completion(id, true);
	check_block(memory.read, "our Read");
	MUST(rdma_post_send(id, NULL, memory.note_out, sizeof(note), mr, 0));
	wait_for_completion(id, true);
}

static void receive_and_check(struct rdma_cm_id *id)
{
	wait_for_completion(id, false);
	if (memcmp(memory.note_in, note, sizeof(note)))
		errx(EXIT_FAILURE, "the peer's Send is wrong");
	printf("RDMA: the peer's Send: %s\n", memory.note_in);
	check_block(memory.written, "the peer's Write");
}

static void die_with_usage(void)
{
	errx(2, "usage: listen|connect ADDRESS PORT initiator|responder %s",
	     "[crc] [revision-1] [peer-to-peer]");
}

static bool is_first_of(const char *word, const char *first, const char *second)
{
	if (strcmp(word, first) && strcmp(word, second))
		die_with_usage();
	return !strcmp(word, first);
}

static uint32_t parse_flags(char **words)
{
	uint32_t flags = 0;

	for (; *words; words++) {
		if (!strcmp(*words, "crc"))
			flags |= RDMA_HANDOFF_CRC;
		else if (is_first_of(*words, "revision-1", "peer-to-peer"))
			flags |= RDMA_HANDOFF_REVISION_1;
		else
			flags |= RDMA_HANDOFF_PEER_TO_PEER;
	}
	return flags;
}

int main(int argc, char **argv)
{
	struct rdma_cm_id *id;
	uint32_t flags;
	int fd;

	if (argc < 5)
		die_with_usage();
	initiator = is_first_of(argv[4], "initiator", "responder");
	flags = parse_flags(argv + 5);
	for (size_t i = 0; i < BLOCK_LEN; i++)
		memory.own[i] = byte_at(i, initiator);
	memcpy(memory.note_out, note, sizeof(note));
	channel = rdma_create_event_channel();
	if (!channel)
		err(EXIT_FAILURE, "rdma_create_event_channel");

	fd = open_tcp(is_first_of(argv[1], "listen", "connect"), argv[2], argv[3]);
	tcp_send_line(fd, greeting);
	tcp_expect_line(fd, greeting);
	id = initiator ? initiate(fd, flags) : respond(fd, flags);
	printf("MPA:  the connection now belongs to %s\n", id->verbs->device->name);

	if (initiator == !(flags & RDMA_HANDOFF_PEER_TO_PEER)) {
		write_read_send(id);
		receive_and_check(id);
		MUST(rdma_disconnect(id));
	} else {
		receive_and_check(id);
		write_read_send(id);
	}
	wait_for_event(RDMA_CM_EVENT_DISCONNECTED);
	rdma_dereg_mr(mr);
	rdma_destroy_qp(id);
	rdma_destroy_id(id);
	rdma_destroy_event_channel(channel);
	return EXIT_SUCCESS;
}
