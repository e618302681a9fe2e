// SPDX-License-Identifier: GPL-2.0
/* Changing a test process's uid and user namespace; see user.h. */
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>

#include "suite.h"
#include "user.h"

void become(uid_t uid)
{
	CHECK_OK(setresuid(uid, uid, uid));
	/* The change of uid has cleared the parent-death signal. */
	CHECK_OK(prctl(PR_SET_PDEATHSIG, SIGKILL));
}

/* Writes the parent's uid_map, as newuidmap does. */
static void map_parent(int fd, int unused)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/uid_map", ipc_recv(fd));
	write_file(path, "0 200000 10");
}

void enter_user_namespace_as(uid_t owner)
{
	struct child mapper = child_start(map_parent, 0);

	become(owner);
	CHECK_OK(unshare(CLONE_NEWUSER));
	ipc_send(mapper.fd, getpid());
	child_finish(mapper);
}
