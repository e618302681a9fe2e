// SPDX-License-Identifier: GPL-2.0
/* See service_record.h. A record is registered with SubnAdmSet, through ib_umad. */
#include <fcntl.h>
#include <glob.h>
#include <rdma/ib_user_mad.h>
#include <sys/ioctl.h>

#include "mad.h"
#include "service_record.h"

#define UMAD_IN_SYSFS		"/sys/class/infiniband_mad/umad"
#define CLASS_SA		3
#define SA_VERSION		2
#define METHOD_SET		2
#define ATTR_SERVICE_RECORD	0x31
#define GSI_QKEY		0x80010000
#define SA_COMPONENTS		HDR(48, 0, 64)
#define SA_DATA			HDR(56, 0, 0)
/* All 37 but the P_Key, a reserved field and the key. With the P_Key, OpenSM checks the GID. */
#define RECORD_COMPONENTS	(((1ULL << 37) - 1) & ~(BIT(2) | BIT(3) | BIT(5)))

struct service_record service_record(uint64_t id, const char *name, union ibv_gid gid)
{
	struct service_record record = {
		.id = htobe64(id),
		.gid = gid,
		.pkey = htons(DEFAULT_PKEY),
		.lease = UINT32_MAX,
	};

	memcpy(record.name, name, strnlen(name, sizeof(record.name)));
	memcpy(record.data, pattern(), sizeof(record.data));
	return record;
}

static int umad_open(void)
{
	char path[64];
	glob_t found;
	int fd;

	CHECK_EQ(glob(UMAD_IN_SYSFS "*/ibdev", 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		FILE *file = fopen(found.gl_pathv[i], "r");
		char name[64];
		int number = atoi(found.gl_pathv[i] + strlen(UMAD_IN_SYSFS));

		CHECK(file && fscanf(file, "%63s", name) == 1);
		fclose(file);
		if (strcmp(name, "hca0") || read_number(UMAD_IN_SYSFS "%d/port", number) != 1)
			continue;
		globfree(&found);
		snprintf(path, sizeof(path), "/dev/infiniband/umad%d", number);
		fd = open(path, O_RDWR | O_CLOEXEC);
		CHECK_OK(fd);
		return fd;
	}
	fail(HERE, "ib_umad has no file for hca0");
}

void service_register(struct service_record record)
{
	static struct ib_user_mad_reg_req2 agent = {
		.qpn = 1,
		.mgmt_class = CLASS_SA,
		.mgmt_class_version = SA_VERSION,
	};
	static int fd, tid;
	struct {
		struct ib_user_mad_hdr hdr;
		struct mad mad;
	} packet = {
		.hdr.timeout_ms = PROMPT_MS,
		.hdr.retries = 3,
		.hdr.qpn = htonl(1),
		.hdr.qkey = htonl(GSI_QKEY),
		.hdr.lid = htons(port_lid("sm", 1)),
		.mad = mad_new(ATTR_SERVICE_RECORD, ++tid),
	};

	if (!fd) {
		fd = umad_open();
		CHECK_OK(ioctl(fd, IB_USER_MAD_REGISTER_AGENT2, &agent));
	}
	packet.hdr.id = agent.id;
	mad_set(&packet.mad, MAD_CLASS, CLASS_SA);
	mad_set(&packet.mad, MAD_CLASS_VERSION, SA_VERSION);
	mad_set(&packet.mad, MAD_METHOD, METHOD_SET);
	mad_set(&packet.mad, SA_COMPONENTS, RECORD_COMPONENTS);
	memcpy(mad_at(&packet.mad, SA_DATA), &record, sizeof(record));
	CHECK_EQ(write(fd, &packet, sizeof(packet)), sizeof(packet));
	CHECK_OK(read(fd, &packet, sizeof(packet)));
	CHECK_EQ(packet.hdr.status, 0);
	CHECK_EQ(mad_get(&packet.mad, MAD_STATUS), 0);
}

struct handle ucm_bound_to(int fd, const char *hca, uint64_t uid)
{
	struct handle handle = ucm_create(fd, RDMA_PS_IB, uid);

	CHECK_OK(ucm_bind(handle, addr_ib(port_gid(hca, 1), DEFAULT_PKEY, RDMA_PS_IB, NO_PORT)));
	return handle;
}

struct command *service_command(struct handle handle, uint64_t id, const char *name)
{
	struct command *cmd = command_new(UCM_CMD_RESOLVE_IB_SERVICE, handle);

	cmd->service.flags = (id ? UCM_SERVICE_BY_ID : 0) | (name ? UCM_SERVICE_BY_NAME : 0);
	cmd->service.service_id = id;
	if (name)
		memcpy(cmd->service.name, name, strnlen(name, sizeof(cmd->service.name)));
	return cmd;
}

struct command *service_query(struct handle handle)
{
	struct command *cmd = COMMAND(QUERY, handle);

	cmd->query.option = UCM_QUERY_IB_SERVICE;
	cmd->hdr.out = sizeof(cmd->reply);
	return cmd;
}

int ucm_write_event(struct handle handle, uint64_t arg)
{
	struct command *cmd = command_new(UCM_CMD_WRITE_CM_EVENT, handle);
	int ret;

	cmd->write.arg = arg;
	ret = submit(cmd);
	free(cmd);
	return ret;
}
