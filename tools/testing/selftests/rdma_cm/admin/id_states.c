// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: id_states -d DEVICE -a CLIENT -b SERVER
 *
 * Holds ids for a script to look at. Each SIGUSR1 runs the next step, and each step prints its
 * name when it is done.
 */
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>

#include "conn.h"

/* Their counts do not fit in one buffer of a netlink dump. */
#define THREADS	600

static struct rdma_cm_id *unbound, *wildcard, *of_threads[THREADS];
static struct pair requested, established;
static struct rdma_event_channel *channel;

static void create(void)
{
	struct rdma_cm_id *listener = id_listening(RDMA_PS_TCP, env.addr2);
	union addr any = addr_parse("0.0.0.0", 0);

	unbound = id_new(RDMA_PS_TCP);
	wildcard = id_bound(RDMA_PS_TCP, any);
	id_listening(RDMA_PS_TCP, any);
	id_bound(RDMA_PS_TCP, env.addr);
	established = pair_requested(listener, id_local(listener));
	pair_accept(&established);
	requested = pair_requested(listener, id_local(listener));
}

static void change(void)
{
	id_resolve(wildcard, NULL, env.addr2);
	CHECK_OK(id_bind(unbound, env.addr2));
	disconnect_both(established.client, established.server);
	CHECK_OK(rdma_reject(requested.server, NULL, 0));
	EXPECT(requested.client, REJECTED, refused_status());
}

static void rename_self(void)
{
	CHECK_OK(prctl(PR_SET_NAME, "renamed"));
}

static void *bind_one(void *slot)
{
	struct rdma_cm_id **id = slot;

	CHECK_OK(prctl(PR_SET_NAME, (id - of_threads) % 2 ? "odd" : "even"));
	CHECK_OK(rdma_create_id(channel, id, NULL, RDMA_PS_TCP));
	CHECK_OK(id_bind(*id, env.addr));
	return NULL;
}

static void bind_in_threads(void)
{
	pthread_t thread;

	for (int i = 0; i < THREADS; i++) {
		CHECK_EQ(pthread_create(&thread, NULL, bind_one, &of_threads[i]), 0);
		CHECK_EQ(pthread_join(thread, NULL), 0);
	}
}

static void destroy(void)
{
	for (int i = 0; i < THREADS; i++)
		CHECK_OK(rdma_destroy_id(of_threads[i]));
	id_free(requested.client);
	id_free(requested.server);
}

static void bind_more(void)
{
	struct rdma_cm_id *id;

	for (int i = 0; i < 1000; i++) {
		CHECK_OK(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP));
		CHECK_OK(id_bind(id, env.addr));
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} steps[] = {
		{ "created", create }, { "changed", change }, { "renamed", rename_self },
		{ "threads", bind_in_threads }, { "destroyed", destroy }, { "more", bind_more },
	};
	sigset_t next;
	int signal;

	sigemptyset(&next);
	sigaddset(&next, SIGUSR1);
	sigprocmask(SIG_BLOCK, &next, NULL);
	env_init(argc, argv);
	channel = channel_new();
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		steps[i].run();
		puts(steps[i].name);
		fflush(stdout);
		sigwait(&next, &signal);
	}
	return EXIT_SUCCESS;
}
