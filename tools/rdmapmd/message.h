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
 * struct message - a message of iwpmd's netlink protocol
 * @op: RDMA_NL_IWPM_*; the fields that it does not carry are zero
 * @sequence: the number of a request, which its reply echoes
 * @role: what the mapping is for, if the kernel says
 * @keep_port: the local port is not to be mapped
 * @interface: unless 0, @keep_port applies to a wildcard on this interface only
 * @error: IWPM_ERROR_*, in a reply
 * @count: the number of mappings that the kernel has replayed
 * @device: the RDMA device's name, in REG_PID and its reply
 * @local: this host's address, as the consumer knows it
 * @remote: the peer's address, as the consumer knows it
 * @mapped_local: this host's address on the wire
 * @mapped_remote: the peer's address on the wire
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

/* The result of a connect to a mapped address. @error is 0 if it succeeded. */
struct outcome {
	struct endpoint asked;
	struct endpoint mapped;
	uint32_t error;
};

/* The rdma_cm family has been registered, or unregistered: then both numbers are 0. */
struct family_event {
	uint16_t id;
	uint32_t group;
};

/*
 * The caller has checked that all nlmsg_len bytes of the message are present. Each returns NULL
 * on success, or else what is wrong. message_parse() sets @op and @sequence even on failure.
 */
const char *message_parse(const struct nlmsghdr *header, struct message *out);
const char *outcome_parse(const struct nlmsghdr *header, struct outcome *out);
const char *family_event_parse(const struct nlmsghdr *header, struct family_event *out);

/* Each fills @buffer, which has MESSAGE_MAX_SIZE aligned bytes. */
struct nlmsghdr *message_encode(const struct message *message, void *buffer);
struct nlmsghdr *family_request_encode(void *buffer);

#endif /* RDMAPMD_MESSAGE_H */
