// SPDX-License-Identifier: GPL-2.0
/*
 * rdmacm sdp cgroup: give all programs of a cgroup hybrid sockets, even those that do not use the
 * C library. A BPF program on the kernel's hook for MPTCP changes the protocol of their socket()
 * calls. It and its table of cgroups are pinned in the BPF file system.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <rdma/sdp.h>

#include "rdmacm.h"

#define BPF(function)	FROM_LIBRARY("libbpf.so.1", function)
#define BPF_ROOT	"/sys/fs/bpf"
#define TABLE_PIN	BPF_ROOT "/rdma_cm_sdp_cgroups"
#define LINK_PIN	BPF_ROOT "/rdma_cm_sdp_hook"
#define CGROUP_ROOT	"/sys/fs/cgroup"
#define MODULE_PIN	"/sys/module/sdp/parameters/pinned"
#define MAX_CGROUPS	4096
#define MAX_DEPTH	32
#define PATH_SIZE	1024

static const char usage[] = "Usage: rdmacm sdp cgroup [ show | { add | del } { PATH | self } ]\n";

static int check(int ret, const char *what)
{
	if (ret < 0)
		die(EXIT_REFUSED, NULL, "cannot %s: %s", what,
		    errno == EPERM || errno == EACCES ? "only root may" : strerror(errno));
	return ret;
}

#define INSN(code, dst, src, off, imm)	{ code, dst, src, off, imm }
#define LOAD_ARGUMENT(n)		INSN(BPF_LDX | BPF_MEM | BPF_DW, 2, 1, 8 * (n), 0)
#define SKIP_IF(test, reg, value, n)	INSN(BPF_JMP32 | (test) | BPF_K, reg, 0, n, value)
#define SKIP_IF_64(test, reg, value, n)	INSN(BPF_JMP | (test) | BPF_K, reg, 0, n, value)
#define ALU(op, reg, value)		INSN(BPF_ALU64 | (op) | BPF_K, reg, 0, 0, value)
#define MOVE(to, from)			INSN(BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0)
#define CALL(helper)			INSN(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper)
#define EXIT				INSN(BPF_JMP | BPF_EXIT, 0, 0, 0, 0)

/* The hook's arguments are those of socket(). A result of 0 leaves the protocol as it is. */
static int load_program(int table, int hook)
{
	const struct bpf_insn code[] = {
		LOAD_ARGUMENT(0),
		SKIP_IF(BPF_JEQ, 2, AF_INET, 1),
		SKIP_IF(BPF_JNE, 2, AF_INET6, 19),
		LOAD_ARGUMENT(1),
		ALU(BPF_AND, 2, ~(SOCK_NONBLOCK | SOCK_CLOEXEC)),
		SKIP_IF(BPF_JNE, 2, SOCK_STREAM, 16),
		LOAD_ARGUMENT(2),
		SKIP_IF(BPF_JEQ, 2, 0, 1),
		SKIP_IF(BPF_JNE, 2, IPPROTO_TCP, 13),
		/* Look up the caller's cgroup and each of its ancestors; r6 is the depth. */
		ALU(BPF_MOV, 6, 0),
		MOVE(1, 6),
		CALL(get_current_ancestor_cgroup_id),
		SKIP_IF_64(BPF_JEQ, 0, 0, 9),
		INSN(BPF_STX | BPF_MEM | BPF_DW, 10, 0, -8, 0),
		INSN(BPF_LD | BPF_IMM | BPF_DW, 1, BPF_PSEUDO_MAP_FD, 0, table),
		{},
		MOVE(2, 10),
		ALU(BPF_ADD, 2, -8),
		CALL(map_lookup_elem),
		SKIP_IF_64(BPF_JNE, 0, 0, 4),
		ALU(BPF_ADD, 6, 1),
		SKIP_IF(BPF_JLT, 6, MAX_DEPTH, -12),
		ALU(BPF_MOV, 0, 0),
		EXIT,
		ALU(BPF_MOV, 0, IPPROTO_SDP_HYBRID),
		EXIT,
	};
	struct bpf_prog_load_opts options = {
		.sz = sizeof(options),
		.expected_attach_type = BPF_MODIFY_RETURN,
		.attach_btf_id = hook,
	};

	return check(BPF(bpf_prog_load)(BPF_PROG_TYPE_TRACING, "sdp_hybrid", "GPL", code,
					ARRAY_SIZE(code), &options), "load the BPF program");
}

static void pin_module(bool pinned)
{
	int fd = open(MODULE_PIN, O_WRONLY | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT)
		die(EXIT_REFUSED, NULL, "the module sdp is not loaded");
	check(write(check(fd, "keep sdp loaded"), pinned ? "1" : "0", 1), "keep sdp loaded");
	close(fd);
}

/* Services start at the same time, so changes take turns until the program exits. */
static void lock_pins(void)
{
	int fd = open(BPF_ROOT, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs kind;

	if (fd >= 0 && (fstatfs(fd, &kind) || kind.f_type != BPF_FS_MAGIC))
		die(EXIT_REFUSED, NULL, "no BPF file system: run \"mount -t bpf none %s\"",
		    BPF_ROOT);
	check(flock(check(fd, "open " BPF_ROOT), LOCK_EX), "lock " BPF_ROOT);
}

/* Returns -1 if no cgroup has been added. */
static int open_table(void)
{
	int table = BPF(bpf_obj_get)(TABLE_PIN);

	return table < 0 && errno == ENOENT ? -1 : check(table, "open " TABLE_PIN);
}

/* Otherwise every socket() of the cgroup would fail. */
static void check_protocol(void)
{
	int fd = socket(AF_INET, SOCK_STREAM, IPPROTO_SDP_HYBRID);

	if (fd < 0)
		die(EXIT_REFUSED, NULL, "%s", access(MODULE_PIN, F_OK) ?
		    "the module sdp is not loaded" : "this is not possible under SELinux");
	close(fd);
}

/* All that can be refused comes before the first pin, so that a failure leaves nothing behind. */
static int install_hook(void)
{
	struct bpf_map_create_opts options = { .sz = sizeof(options),
					       .map_flags = BPF_F_NO_PREALLOC };
	int hook = BPF(libbpf_find_vmlinux_btf_id)("update_socket_protocol", BPF_MODIFY_RETURN);
	int table, program, link;

	if (hook < 0)
		die(EXIT_REFUSED, NULL, "this needs Linux 6.6 or later, with MPTCP and BTF");
	table = check(BPF(bpf_map_create)(BPF_MAP_TYPE_HASH, "sdp_cgroups", sizeof(uint64_t),
					  PATH_SIZE, MAX_CGROUPS, &options), "create a BPF map");
	program = load_program(table, hook);
	link = check(BPF(bpf_raw_tracepoint_open)(NULL, program), "attach the BPF program");
	pin_module(true);
	unlink(LINK_PIN);
	check(BPF(bpf_obj_pin)(link, LINK_PIN), "create " LINK_PIN);
	check(BPF(bpf_obj_pin)(table, TABLE_PIN), "create " TABLE_PIN);
	return table;
}

/* Returns 0 if there is no such cgroup. */
static uint64_t cgroup_id(const char *path)
{
	struct statfs kind;
	struct stat status;

	if (stat(path, &status) || !S_ISDIR(status.st_mode) || statfs(path, &kind) ||
	    kind.f_type != CGROUP2_SUPER_MAGIC)
		return 0;
	return status.st_ino;
}

/* Calls @visit for each cgroup of the table. It may delete that entry. */
static void visit_cgroups(int table, void (*visit)(int table, uint64_t id, const char *path))
{
	char path[PATH_SIZE];
	uint64_t id, next;
	bool more = !BPF(bpf_map_get_next_key)(table, NULL, &next);

	while (more) {
		id = next;
		more = !BPF(bpf_map_get_next_key)(table, &id, &next);
		if (!BPF(bpf_map_lookup_elem)(table, &id, path))
			visit(table, id, path);
	}
}

/* systemd makes a new cgroup at each start of a service. */
static void delete_if_gone(int table, uint64_t id, const char *path)
{
	if (cgroup_id(path) != id)
		BPF(bpf_map_delete_elem)(table, &id);
}

static void show_cgroup(int table, uint64_t id, const char *path)
{
	if (cgroup_id(path) != id)
		return;
	output_record();
	output_string("cgroup", NULL, path);
}

static char *own_cgroup(void)
{
	FILE *file = fopen("/proc/self/cgroup", "re");
	char *line = NULL, *path = NULL;
	size_t size;
	ssize_t len;

	while (file && !path && (len = getline(&line, &size, file)) > 0)
		if (!strncmp(line, "0::", 3) &&
		    asprintf(&path, CGROUP_ROOT "%.*s", (int)len - 4, line + 3) < 0)
			path = NULL;
	if (!path)
		die(EXIT_REFUSED, NULL, "this process is in no cgroup of version 2");
	free(line);
	fclose(file);
	return path;
}

/* Returns the cgroup's id, or 0 if there is none at @path. */
static uint64_t take_cgroup(struct words *words, char path[PATH_SIZE])
{
	char *given = take_if(words, "self") ? own_cgroup() :
					       strdup(take_word(words, "a cgroup's folder"));
	char *full = realpath(given, NULL);

	take_end(words);
	memset(path, 0, PATH_SIZE);
	if (snprintf(path, PATH_SIZE, "%s", full ?: given) >= PATH_SIZE)
		die(EXIT_SYNTAX, NULL, "the path is longer than %d bytes", PATH_SIZE - 1);
	free(full);
	free(given);
	return cgroup_id(path);
}

static int cgroup_add(struct words *words)
{
	char path[PATH_SIZE];
	uint64_t id = take_cgroup(words, path);
	int table;

	if (!id)
		die(EXIT_REFUSED, NULL, "\"%s\" is not the folder of a cgroup of version 2", path);
	check_protocol();
	lock_pins();
	table = open_table();
	table = table < 0 ? install_hook() : table;
	visit_cgroups(table, delete_if_gone);
	if (BPF(bpf_map_update_elem)(table, &id, path, BPF_ANY) < 0 && errno == E2BIG)
		die(EXIT_REFUSED, NULL, "there are %d cgroups already", MAX_CGROUPS);
	check(BPF(bpf_map_lookup_elem)(table, &id, path), "add the cgroup");
	return EXIT_OK;
}

/* A cgroup that has been removed can still be deleted, so that the last one frees the module. */
static int cgroup_del(struct words *words)
{
	char path[PATH_SIZE];
	uint64_t id = take_cgroup(words, path);
	int table;

	lock_pins();
	table = open_table();
	if (table < 0 || (id && BPF(bpf_map_delete_elem)(table, &id) < 0))
		die(EXIT_REFUSED, NULL, "\"%s\" has not been added", path);
	visit_cgroups(table, delete_if_gone);
	if (!BPF(bpf_map_get_next_key)(table, NULL, &id))
		return EXIT_OK;
	check(unlink(LINK_PIN), "remove " LINK_PIN);
	check(unlink(TABLE_PIN), "remove " TABLE_PIN);
	pin_module(false);
	return EXIT_OK;
}

static int cgroup_show(struct words *words)
{
	int table;

	take_end(words);
	table = open_table();
	output_list(NULL);
	if (table >= 0)
		visit_cgroups(table, show_cgroup);
	return EXIT_OK;
}

int sdp_cgroup_main(struct words *words)
{
	static const struct command commands[] = {
		{ "show", cgroup_show }, { "list", cgroup_show }, { "add", cgroup_add },
		{ "del", cgroup_del }, { "delete", cgroup_del }, {}
	};

	return run_command(words, commands, usage);
}
