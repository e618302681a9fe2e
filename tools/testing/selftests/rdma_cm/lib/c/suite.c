// SPDX-License-Identifier: GPL-2.0
/* Runs a table of cases, and starts the child processes that they use; see suite.h. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "failure_trace.h"
#include "suite.h"
#include "tap.h"

/* Above the 74 s that a dead RoCE peer takes. */
#define CASE_LIMIT_S	120
/* The bystander's listener and both ends of its connection. */
#define BYSTANDER_IDS	3

static int starting[2];

static pid_t fork_dying_with_parent(void)
{
	pid_t pid = fork();

	CHECK_OK(pid);
	if (!pid)
		CHECK_OK(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return pid;
}

struct child child_start(void (*run)(int fd, int arg), int arg)
{
	struct child child;
	int fds[2];

	CHECK_OK(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds));
	child.pid = fork_dying_with_parent();
	child.fd = fds[!child.pid];
	close(fds[!!child.pid]);
	if (child.pid)
		return child;
	run(child.fd, arg);
	_exit(EXIT_SUCCESS);
}

void child_kill(struct child child)
{
	int status;

	CHECK_OK(kill(child.pid, SIGKILL));
	CHECK_OK(waitpid(child.pid, &status, 0));
	CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
	close(child.fd);
}

void child_finish(struct child child)
{
	int status;

	CHECK_OK(waitpid(child.pid, &status, 0));
	CHECK_EQ(status, 0);
	close(child.fd);
}

void ipc_send(int fd, int value)
{
	CHECK_OK(send(fd, &value, sizeof(value), MSG_NOSIGNAL));
}

int ipc_recv(int fd)
{
	int value;

	if (recv(fd, &value, sizeof(value), 0) != sizeof(value))
		fail(HERE, "the other process has gone");
	return value;
}

static void run_bystander(int fd, int unused)
{
	struct pair pair = pair_established(env.addr);

	for (;;) {
		pair_transfer(&pair);
		EXPECT_QUIET_FOR(pair.listener, 0);
		EXPECT_QUIET_FOR(pair.client, 0);
		EXPECT_QUIET_FOR(pair.server, 0);
		ipc_send(fd, 0);
		ipc_recv(fd);
	}
}

/* A driver may hold an id a little longer than its process does. */
static bool bystander_is_unharmed(struct child bystander)
{
	long long deadline = now_ms() + PROMPT_MS;
	int count;

	ipc_send(bystander.fd, 0);
	ipc_recv(bystander.fd);
	while ((count = env_count_ids()) != BYSTANDER_IDS) {
		if (now_ms() > deadline) {
			tap_diagnose("%s lists %d ids, not %d", env.device, count, BYSTANDER_IDS);
			return false;
		}
		sleep_ms(10);
	}
	return true;
}

static pid_t start_case(const struct test_case *test)
{
	pid_t pid = fork_dying_with_parent();

	if (pid)
		return pid;
	alarm(CASE_LIMIT_S);
	test->run(test->arg);
	_exit(EXIT_SUCCESS);
}

void let_next_start(void)
{
	close(starting[1]);
}

static pid_t start_waiting_case(const struct test_case *test)
{
	pid_t pid;
	char byte;

	CHECK_OK(pipe(starting));
	pid = start_case(test);
	close(starting[1]);
	CHECK_OK(read(starting[0], &byte, 1));
	close(starting[0]);
	return pid;
}

bool finish_case(pid_t pid)
{
	int status;

	CHECK_OK(waitpid(pid, &status, 0));
	if (WIFSIGNALED(status))
		tap_diagnose("ended by a signal: %s", strsignal(WTERMSIG(status)));
	return !status;
}

static bool selected(const struct test_case *test, char **names)
{
	if (!(test->on & env.transport) || ((test->on & OURS) && !modules_are_ours()))
		return false;
	for (char **name = names; *name; name++)
		if (strstr(test->name, *name))
			return true;
	return !*names && !(test->on & BY_NAME);
}

int run_suite(int argc, char **argv, const struct test_case *cases, size_t count,
	      enum schedule schedule)
{
	char **names = argv + env_init(argc, argv);
	const struct test_case *tests[count];
	struct child bystander;
	pid_t pids[count];
	int total = 0;

	for (size_t i = 0; i < count; i++)
		if (selected(&cases[i], names))
			tests[total++] = &cases[i];
	if (!total)
		fail(argv[0], "no such case");

	tap_begin();
	bystander = child_start(run_bystander, 0);
	ipc_recv(bystander.fd);

	if (schedule == SIDE_BY_SIDE) {
		for (int i = 0; i < total; i++)
			pids[i] = start_waiting_case(tests[i]);
		tap_diagnose("all cases have started");
	}
	for (int i = 0; i < total; i++) {
		bool ok = finish_case(schedule == IN_TURN ? start_case(tests[i]) : pids[i]);

		if (schedule == IN_TURN || i == total - 1)
			ok &= bystander_is_unharmed(bystander);
		tap_result(ok, tests[i]->name);
	}
	child_kill(bystander);
	return tap_end();
}
