// SPDX-License-Identifier: GPL-2.0
/* The options -netns and -all: run a command in the network namespaces that ip-netns(8) names. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "rdmacm.h"

#define NETNS_RUN_DIR	"/var/run/netns"
#define NETNS_ETC_DIR	"/etc/netns"

bool namespace_was_switched;

static int is_not_dots(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..");
}

[[gnu::noreturn]]
static void die_entering(const char *name, const char *what)
{
	die(EXIT_REFUSED, NULL, "cannot enter the network namespace \"%s\": %s: %s",
	    escape(name, ""), what, errno == EPERM ? "it needs CAP_SYS_ADMIN" : strerror(errno));
}

/* A namespace can have its own hosts file, and its own name servers. */
static void mount_etc_files(const char *name)
{
	char from[PATH_MAX], to[PATH_MAX];
	struct dirent **files;
	int count;

	snprintf(from, sizeof(from), NETNS_ETC_DIR "/%s", name);
	count = scandir(from, &files, is_not_dots, NULL);
	if (count < 0)
		return;
	while (count--) {
		snprintf(from, sizeof(from), NETNS_ETC_DIR "/%s/%s", name, files[count]->d_name);
		snprintf(to, sizeof(to), "/etc/%s", files[count]->d_name);
		if (mount(from, to, NULL, MS_BIND, NULL) && errno != ENOENT)
			die_entering(name, escape(from, ""));
		free(files[count]);
	}
	free(files);
}

void enter_namespace(const char *name)
{
	char path[PATH_MAX];
	int fd;

	if (!*name || strlen(name) > NAME_MAX || strchr(name, '/') || !strcmp(name, ".") ||
	    !strcmp(name, ".."))
		die(EXIT_SYNTAX, NULL, "\"%s\" is not the name of a network namespace",
		    escape(name, ""));
	snprintf(path, sizeof(path), NETNS_RUN_DIR "/%s", name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT)
		die(EXIT_SYNTAX, NULL, "there is no network namespace \"%s\"; see \"ip netns\"",
		    escape(name, ""));
	if (fd < 0 || setns(fd, CLONE_NEWNET))
		die_entering(name, "setns");
	close(fd);
	namespace_was_switched = true;

	/* sysfs shows the devices of the namespace in which it was mounted. */
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_SLAVE | MS_REC, NULL))
		die_entering(name, "unshare");
	umount2("/sys", MNT_DETACH);
	if (mount(name, "/sys", "sysfs", MS_RDONLY, NULL) && mount(name, "/sys", "sysfs", 0, NULL))
		die_entering(name, "/sys");
	mount_etc_files(name);
}

static bool is_own_namespace(const char *name)
{
	struct stat own, named;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), NETNS_RUN_DIR "/%s", name);
	return !stat("/proc/self/ns/net", &own) && !stat(path, &named) &&
	       own.st_dev == named.st_dev && own.st_ino == named.st_ino;
}

/*
 * An error ends the process, so each namespace gets its own. They would compete for standard
 * input, so none has that. Returns the exit status.
 */
static int run_child(const char *name, int out_fd, int (*run)(struct words *words),
		     struct words words)
{
	pid_t pid;
	int status;

	fflush(stdout);
	pid = fork();
	if (!pid) {
		json_reset();
		output_finish();
		if (dup2(out_fd, STDOUT_FILENO) < 0 || !freopen("/dev/null", "r", stdin))
			die(EXIT_REFUSED, NULL, "cannot redirect: %s", strerror(errno));
		if (name && !is_own_namespace(name))
			enter_namespace(name);
		status = run(&words);
		output_flush();
		exit(status);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		die(EXIT_REFUSED, NULL, "cannot run a process: %s", strerror(errno));
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_REFUSED;
}

/* Some commands print text even with -json, and some print nothing. */
static void show_captured(FILE *file)
{
	char *text = NULL;
	size_t size = 0;

	rewind(file);
	if (getdelim(&text, &size, 0, file) > 0) {
		if (*text == '[' || *text == '{')
			json_embed("output", text);
		else
			output_string("text", NULL, text);
	}
	free(text);
}

/* @name is NULL for the caller's own namespace, if that has no name. */
static int run_in(const char *name, int (*run)(struct words *words), struct words *words)
{
	char *escaped;
	FILE *file;
	int status;

	if (!output_is_json()) {
		escaped = escape(name ?: "(this one)", "");
		printf("\nnetns: %s\n", escaped);
		free(escaped);
		return run_child(name, STDOUT_FILENO, run, *words);
	}
	file = fdopen(memfd_create("output", MFD_CLOEXEC), "r");
	if (!file)
		die(EXIT_REFUSED, NULL, "cannot collect the output: %s", strerror(errno));
	status = run_child(name, fileno(file), run, *words);
	output_record();
	if (name)
		output_string("netns", NULL, name);
	output_number("status", NULL, status);
	show_captured(file);
	fclose(file);
	return status;
}

int run_in_all_namespaces(int (*run)(struct words *words), struct words *words)
{
	struct dirent **names = NULL;
	int count, i, status, worst = EXIT_OK;
	bool own_has_name = false;

	count = scandir(NETNS_RUN_DIR, &names, is_not_dots, alphasort);
	if (count < 0 && errno != ENOENT)
		die(EXIT_REFUSED, NETNS_RUN_DIR, "%s", strerror(errno));
	for (i = 0; i < count; i++)
		own_has_name |= is_own_namespace(names[i]->d_name);
	output_list(NULL);
	if (!own_has_name)
		worst = run_in(NULL, run, words);
	for (i = 0; i < count; i++) {
		status = run_in(names[i]->d_name, run, words);
		worst = status > worst ? status : worst;
		free(names[i]);
	}
	free(names);
	return worst;
}
