// SPDX-License-Identifier: GPL-2.0
/*
 * Threads start service queries and write events, and then query, migrate and destroy each
 * other's ids while the SA responds. The judges are the kernel's log and the records that
 * queries return. races.sh sets up the fabric.
 */
#include <pthread.h>
#include <stdatomic.h>

#include "service_record.h"
#include "suite.h"

#define THREADS		4
#define FILES		2
#define SLOTS		8
#define SERVICE_ID	0x5e
#define RACE_MS		5000
#define OVERTIME_MS	45000
#define ENOUGH		20

static int files[FILES];
static union addr source;
/* Handles that may be stale, or another file's by now. */
static atomic_uint slots[SLOTS];
static atomic_uint events[UCM_EVENT_INTERNAL + 1], replies;
static atomic_bool stop;
static __thread unsigned int seed;

static unsigned int pick(unsigned int count)
{
	return rand_r(&seed) % count;
}

/* Frees the command. */
static bool attempt(struct command *cmd)
{
	struct service_reply *reply = (void *)&cmd->reply;
	bool done = !submit(cmd);

	if (!done && errno != EINVAL && errno != ENOENT && errno != EAGAIN && errno != ENXIO &&
	    errno != ENODEV && errno != ENODATA && errno != EADDRNOTAVAIL && errno != ENOBUFS)
		fail(HERE, "%s gave \"%m\"", command_name(cmd->hdr.cmd));
	if (done && cmd->hdr.cmd == UCMA_CMD_GET_EVENT) {
		CHECK_RANGE(cmd->reply.event.event, 0, UCM_EVENT_USER);
		events[cmd->reply.event.event]++;
	} else if (done && cmd->hdr.cmd == UCMA_CMD_QUERY) {
		CHECK_EQ(reply->count, 2);
		CHECK_EQ(be64toh(reply->records[1].id), SERVICE_ID);
		CHECK_MEM(reply->records[1].data, pattern(), sizeof(reply->records[1].data));
		replies++;
	}
	free(cmd);
	return done;
}

static void destroy(uint32_t id)
{
	for (int i = 0; i < FILES; i++)
		attempt(COMMAND(DESTROY_ID, ((struct handle){ files[i], id })));
}

static void replace_id(void)
{
	struct handle handle = ucm_create(files[pick(FILES)], RDMA_PS_IB, 1);
	struct command *bind = COMMAND(BIND, handle);

	bind->bind.addr = source.storage;
	bind->bind.addr_size = addr_len(source);
	attempt(bind);
	attempt(service_command(handle, SERVICE_ID + !pick(4), NULL));
	destroy(atomic_exchange(&slots[pick(SLOTS)], handle.id));
}

static void random_action(void)
{
	struct handle victim = { files[pick(FILES)], slots[pick(SLOTS)] };
	struct command *cmd;

	switch (pick(10)) {
	case 0:
		replace_id();
		break;
	case 1:
		attempt(service_command(victim, SERVICE_ID, NULL));
		break;
	case 2:
		attempt(service_query(victim));
		break;
	case 3:
		attempt(command_new(UCM_CMD_WRITE_CM_EVENT, victim));
		break;
	case 4:
		attempt(COMMAND(RESOLVE_ROUTE, victim));
		break;
	case 5:
		cmd = COMMAND(MIGRATE_ID, victim);
		cmd->fd = files[pick(FILES)];
		attempt(cmd);
		break;
	case 6:
		/* OpenSM needs a CPU too. */
		sleep_ms(pick(8));
		break;
	default:
		attempt(COMMAND(GET_EVENT, victim));
	}
}

static void *race(void *own_seed)
{
	seed = (uintptr_t)own_seed;
	while (!stop)
		random_action();
	return NULL;
}

/* A run that reaches little proves nothing. */
static bool has_seen_enough(bool removal)
{
	return replies >= ENOUGH && events[UCM_EVENT_ADDRINFO_RESOLVED] >= ENOUGH &&
	       events[UCM_EVENT_ADDRINFO_ERROR] && events[UCM_EVENT_USER] >= ENOUGH &&
	       events[RDMA_CM_EVENT_ROUTE_RESOLVED] &&
	       (!removal || events[RDMA_CM_EVENT_DEVICE_REMOVAL]);
}

static void run_race(int removal)
{
	long long end = now_ms() + RACE_MS;
	pthread_t threads[THREADS];

	service_register(service_record(SERVICE_ID, "raced", port_gid("hca0", 1)));
	service_register(service_record(SERVICE_ID, "raced", port_gid("hca1", 1)));
	source = addr_ib(port_gid("hca2", 1), DEFAULT_PKEY, RDMA_PS_IB, NO_PORT);
	for (int i = 0; i < FILES; i++)
		files[i] = ucm_open();
	for (int i = 0; i < SLOTS; i++)
		slots[i] = UINT32_MAX;
	for (uintptr_t i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&threads[i], NULL, race, (void *)i));
	while (now_ms() < end || !has_seen_enough(removal)) {
		CHECK(now_ms() < end + OVERTIME_MS);
		sleep_ms(500);
		if (removal)
			fabric_do("hca_off hca2; hca_on hca2; wait_active hca2");
	}
	stop = true;
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_join(threads[i], NULL));
	printf("# %u services were resolved, and %u written events read\n",
	       events[UCM_EVENT_ADDRINFO_RESOLVED], events[UCM_EVENT_USER]);
}

static const struct test_case cases[] = {
	CASE(IB, "service queries against destroy, migrate and written events", run_race, false),
	CASE(IB, "the same while the device comes and goes", run_race, true),
};

int main(int argc, char **argv)
{
	return run_suite(argc, argv, cases, ARRAY_SIZE(cases), IN_TURN);
}
