// SPDX-License-Identifier: GPL-2.0
/* Faults, addresses and paths on hcasim's fabric; see fabric.h. */
#include <dirent.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "fabric.h"
#include "failure_trace.h"

#define FAULTS "/sys/kernel/config/hcasim/faults/"

void fabric_reset(void)
{
	DIR *dir = opendir(FAULTS);
	struct dirent *entry;

	CHECK(dir);
	while ((entry = readdir(dir)))
		if (*entry->d_name != '.')
			fault_clear(entry->d_name);
	closedir(dir);
	start_trace();
}

void fabric_do(const char *fmt, ...)
{
	char command[512];
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(command, sizeof(command), fmt, ap);
	va_end(ap);
	/* OpenSM outlives the case, and must not keep its files open. */
	CHECK_OK(close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC));
	shell("bash -c '. \"$SELFTESTS/lib.sh\"; . \"$SELFTESTS/lib/sh/fabric.sh\"; %s'", command);
}

static const char *fault_file(const char *name, const char *file)
{
	static char path[512];

	snprintf(path, sizeof(path), FAULTS "%s/%s", name, file);
	return path;
}

void fault(const char *name, const char *action, const char *fmt, ...)
{
	char settings[256], *rest = settings, *value;
	va_list ap;

	va_start(ap, fmt);
	vsnprintf(settings, sizeof(settings), fmt, ap);
	va_end(ap);
	CHECK_OK(mkdir(fault_file(name, ""), 0700));
	while ((value = strsep(&rest, " "))) {
		const char *file = strsep(&value, "=");

		write_file(fault_file(name, file), "%s", value);
	}
	write_file(fault_file(name, "action"), "%s", action);
}

long fault_hits(const char *name)
{
	return read_number("%s", fault_file(name, "hits"));
}

void fault_await(const char *name, long hits)
{
	long long deadline = now_ms() + PROMPT_MS;

	while (fault_hits(name) < hits) {
		if (now_ms() > deadline)
			fail(HERE, "%s has %ld hits, not %ld", name, fault_hits(name), hits);
		sleep_ms(5);
	}
}

void fault_clear(const char *name)
{
	CHECK_OK(rmdir(fault_file(name, "")));
}

static const char *port_attribute(const char *hca, int port, const char *name)
{
	static char text[64];
	char path[256];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/class/infiniband/%s/ports/%d/%s", hca, port, name);
	file = fopen(path, "r");
	if (!file || fscanf(file, "%63s", text) != 1)
		fail(HERE, "cannot read %s: %m", path);
	fclose(file);
	return text;
}

int port_lid(const char *hca, int port)
{
	return strtol(port_attribute(hca, port, "lid"), NULL, 0);
}

union ibv_gid port_gid(const char *hca, int port)
{
	return addr_gid(addr_parse(port_attribute(hca, port, "gids/0"), 0));
}

union addr addr_ib(union ibv_gid gid, int pkey, enum rdma_port_space ps, int port)
{
	union addr addr = { .storage = {} };

	addr.ib.sib_family = AF_IB;
	addr.ib.sib_pkey = htons(pkey);
	addr.ib.sib_sid = htobe64((uint64_t)ps << 16 | port);
	addr.ib.sib_sid_mask = htobe64(UINT64_MAX);
	memcpy(&addr.ib.sib_addr, &gid, sizeof(gid));
	return addr;
}

struct ibv_path_record path_record(const struct ibv_sa_path_rec *path)
{
	const int exactly = 2 << 6;

	return (struct ibv_path_record) {
		.dgid = path->dgid,
		.sgid = path->sgid,
		.dlid = path->dlid,
		.slid = path->slid,
		.flowlabel_hoplimit = htonl(path->hop_limit),
		.tclass = path->traffic_class,
		.reversible_numpath = IBV_PATH_RECORD_REVERSIBLE | 1,
		.pkey = path->pkey,
		.qosclass_sl = htons(path->sl),
		.mtu = exactly | path->mtu,
		.rate = exactly | path->rate,
		.packetlifetime = exactly | path->packet_life_time,
	};
}

int id_set_path(struct rdma_cm_id *id, struct ibv_path_record record)
{
	struct ibv_path_data data = {
		.flags = IBV_PATH_FLAG_GMP | IBV_PATH_FLAG_PRIMARY | IBV_PATH_FLAG_BIDIRECTIONAL,
		.path = record,
	};

	return rdma_set_option(id, RDMA_OPTION_IB, RDMA_OPTION_IB_PATH, &data, sizeof(data));
}

struct rdma_cm_id *peer_id_new(enum rdma_port_space ps)
{
	int home = enter_netns(env.peer_netns);
	struct rdma_cm_id *id = id_new(ps);

	leave_netns(home);
	return id;
}

struct rdma_cm_id *peer_listening(enum rdma_port_space ps, union addr addr)
{
	struct rdma_cm_id *id = peer_id_new(ps);

	CHECK_OK(id_bind(id, addr));
	CHECK_OK(rdma_listen(id, 0));
	return id;
}

struct rdma_cm_id *id_of_type(enum ibv_qp_type type, union addr addr)
{
	struct rdma_addrinfo info = {
		.ai_flags = RAI_PASSIVE,
		.ai_family = addr.sa.sa_family,
		.ai_qp_type = type,
		.ai_port_space = RDMA_PS_IB,
		.ai_src_len = addr_len(addr),
		.ai_src_addr = &addr.sa,
	};
	struct rdma_cm_id *id;

	CHECK_OK(rdma_create_ep(&id, &info, NULL, NULL));
	CHECK_OK(rdma_migrate_id(id, channel_new()));
	return id;
}

struct pair pair_connect(struct rdma_cm_id *client, struct rdma_cm_id *listener)
{
	struct pair pair = pair_requested_by(client, listener);

	pair_accept(&pair);
	return pair;
}
