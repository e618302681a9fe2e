/* SPDX-License-Identifier: GPL-2.0 */
/* Netlink messages to and from the kernel: iwpmd's protocol, and the rdma_cm family. */
#ifndef RDMAPMD_MESSAGE_H
#define RDMAPMD_MESSAGE_H

#include <rdma/iw_port_mapper_netlink.h>
#include <rdma/rdma_netlink.h>

#include "address.h"

#define MESSAGE_MAX_SIZE	1024
#define MESSAGE_NAME_SIZE	32

struct nlmsghdr;

/**
 * struct message - one of iwpmd's protocol. What its op does not carry is zero.
 * @op: RDMA_NL_IWPM_*
 * @sequence: of a request, which its reply repeats
 * @role: if the kernel says
 * @keep_port: the local port is not to be mapped
 * @interface: unless 0, that holds for a wildcard on this interface only
 * @error: IWPM_ERROR_*, in a reply
 * @count: of replayed mappings
 * @device: in a registration and its reply
 * @local: this host's address, as the consumer knows it
 * @remote: the peer's
 * @mapped_local: this host's, on the wire
 * @mapped_remote: the peer's
 */
struct message {
	int op;
	uint32_t sequence;
	enum iwpm_role role;
	bool keep_port;
	uint32_t interface;
	uint16_t error;
	uint32_t count;
	char device[MESSAGE_NAME_SIZE];
	struct endpoint local;
	struct endpoint remote;
	struct endpoint mapped_local;
	struct endpoint mapped_remote;
};

/* The end of a connect. */
struct outcome {
	struct endpoint asked;
	struct endpoint mapped;
	uint32_t error;
};

/* The rdma_cm family has come, or gone: then both numbers are 0. */
struct family_event {
	uint16_t id;
	uint32_t group;
};

/*
 * Each takes a message whose nlmsg_len bytes are there, and returns NULL or what
 * is wrong. Even then, message_parse() sets @op and @sequence.
 */
const char *message_parse(const struct nlmsghdr *header, struct message *out);
const char *outcome_parse(const struct nlmsghdr *header, struct outcome *out);
const char *family_event_parse(const struct nlmsghdr *header, struct family_event *out);

/* Each fills @buffer, which has MESSAGE_MAX_SIZE aligned bytes. */
struct nlmsghdr *message_encode(const struct message *message, void *buffer);
struct nlmsghdr *family_request_encode(void *buffer);

#endif /* RDMAPMD_MESSAGE_H */
