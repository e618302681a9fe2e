/* SPDX-License-Identifier: GPL-2.0 */
/* Service records: registering them with the SA as a server would, and asking for them. */
#ifndef SERVICE_RECORD_H
#define SERVICE_RECORD_H

#include "fabric.h"
#include "ucm.h"

#define SERVICE_NAME_SIZE	64
#define SA_SERVICE		"hca=sm class=3 attribute=0x31"

/* The layout is the same on the wire and in the reply to a query. */
struct service_record {
	__be64 id;
	union ibv_gid gid;
	__be16 pkey;
	uint16_t reserved;
	__be32 lease;
	uint8_t key[16];
	char name[SERVICE_NAME_SIZE];
	uint8_t data[64];
};

struct service_reply {
	uint32_t count;
	uint32_t reserved;
	struct service_record records[];
};

#define EXPECT_NEW(fd, type, status) ucm_expect(HERE, fd, (int)UCM_EVENT_##type, status)

/* Returns a record of the default partition, with pattern() as its data. */
struct service_record service_record(uint64_t id, const char *name, union ibv_gid gid);
/* The record stays until OpenSM ends, so each case needs ids and names of its own. */
void service_register(struct service_record record);

/* Returns a new id in RDMA_PS_IB on @fd, bound to the first port of @hca. */
struct handle ucm_bound_to(int fd, const char *hca, uint64_t uid);
/* Returns RESOLVE_IB_SERVICE for @id unless that is 0, and for @name unless that is NULL. */
struct command *service_command(struct handle handle, uint64_t id, const char *name);
/* Returns the query IB_SERVICE, with all of the command's room for the reply. */
struct command *service_query(struct handle handle);
/* Writes a USER event. Returns -1 with errno, or 0. */
int ucm_write_event(struct handle handle, uint64_t arg);

#endif
