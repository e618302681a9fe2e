// SPDX-License-Identifier: GPL-2.0
/*
 * rdmacm status: show whether our modules or the distribution's are loaded and installed, what
 * keeps them in use, and which ports are unusable.
 */
#include <glob.h>
#include <libkmod.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "rdmacm.h"

#define LIBKMOD(function) FROM_LIBRARY("libkmod.so.2", function)

struct names {
	char **all;
	size_t count;
};

static void add_name(struct names *names, const char *name)
{
	if (names->count && !strcmp(names->all[names->count - 1], name))
		return;
	names->all = check_alloc(reallocarray(names->all, names->count + 1, sizeof(*names->all)));
	names->all[names->count++] = check_alloc(strdup(name));
}

static void show_names(const char *key, struct names *names)
{
	output_strings(key, key, (const char * const *)names->all, names->count);
	while (names->count--)
		free(names->all[names->count]);
	free(names->all);
}

/* Only our modules have a version; the distribution's have none. */
static const char *loaded_variant(struct kmod_module *module)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/module/%s/version",
		 LIBKMOD(kmod_module_get_name)(module));
	if (!access(path, F_OK))
		return "ours";
	return LIBKMOD(kmod_module_get_initstate)(module) < 0 ? "none" : "stock";
}

/* The installed module is the one that modprobe would load. */
static const char *installed_variant(struct kmod_module *module)
{
	struct kmod_list *fields = NULL, *field;
	const char *variant = "stock";

	if (LIBKMOD(kmod_module_get_initstate)(module) == KMOD_MODULE_BUILTIN)
		return loaded_variant(module);
	if (!LIBKMOD(kmod_module_get_path)(module) ||
	    LIBKMOD(kmod_module_get_info)(module, &fields) < 0)
		return "none";
	for (field = fields; field; field = LIBKMOD(kmod_list_next)(fields, field))
		if (!strcmp(LIBKMOD(kmod_module_info_get_key)(field), "version"))
			variant = "ours";
	LIBKMOD(kmod_module_info_free_list)(fields);
	return variant;
}

static void show_holders(struct kmod_module *module)
{
	struct kmod_list *holders = LIBKMOD(kmod_module_get_holders)(module), *entry;
	struct names names = {};

	for (entry = holders; entry; entry = LIBKMOD(kmod_list_next)(holders, entry)) {
		struct kmod_module *holder = LIBKMOD(kmod_module_get_module)(entry);

		add_name(&names, LIBKMOD(kmod_module_get_name)(holder));
		LIBKMOD(kmod_module_unref)(holder);
	}
	LIBKMOD(kmod_module_unref_list)(holders);
	show_names("holders", &names);
}

static void add_process(struct names *names, int pid)
{
	char path[32], comm[32] = "", name[48];
	size_t length;
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	file = fopen(path, "re");
	if (!file)
		return;
	length = fread(comm, 1, sizeof(comm) - 1, file);
	fclose(file);
	snprintf(name, sizeof(name), "%.*s[%d]", length ? (int)length - 1 : 0, comm, pid);
	add_name(names, name);
}

/*
 * Show the processes that have the device open, among those that the caller may inspect. This
 * compares the text of each descriptor's link, because stat() can hang on a dead mount.
 */
static void show_processes(void)
{
	static const char device[] = "/dev/infiniband/rdma_cm";
	char target[sizeof(device)];
	struct names names = {};
	glob_t files = {};
	size_t i;

	glob("/proc/[0-9]*/fd/*", 0, NULL, &files);
	for (i = 0; i < files.gl_pathc; i++)
		if (readlink(files.gl_pathv[i], target, sizeof(target)) == sizeof(device) - 1 &&
		    !memcmp(target, device, sizeof(device) - 1))
			add_process(&names, atoi(files.gl_pathv[i] + strlen("/proc/")));
	globfree(&files);
	show_names("processes", &names);
}

/* Returns true if the installed module differs from the loaded one. */
static bool show_module(struct kmod_ctx *kmod, const char *name)
{
	const char *loaded, *installed;
	struct kmod_module *module;
	int users;

	if (LIBKMOD(kmod_module_new_from_name)(kmod, name, &module))
		check_alloc(NULL);
	loaded = loaded_variant(module);
	installed = installed_variant(module);
	users = LIBKMOD(kmod_module_get_refcnt)(module);
	output_record();
	output_string("name", NULL, name);
	output_string("loaded", "loaded", loaded);
	output_string("installed", "installed", installed);
	output_number("users", "users", users > 0 ? users : 0);
	show_holders(module);
	if (!strcmp(name, "rdma_ucm"))
		show_processes();
	LIBKMOD(kmod_module_unref)(module);
	return strcmp(loaded, "none") && strcmp(installed, "none") && strcmp(loaded, installed);
}

static void show_unusable_port(const struct reply *reply, void *context)
{
	char *sentence;

	if (asprintf(&sentence, "No connection can begin or arrive at this port: %s (%s). %s",
		     "opening its QP 1 failed", strerror(reply_u32(reply, RDMA_CM_A_ERROR)),
		     "See the kernel log, and reload its driver.") < 0)
		check_alloc(NULL);
	output_record();
	show_link(reply);
	output_string("reason", "unusable", "NO_QP1");
	output_sentence("sentence", sentence);
	free(sentence);
}

/* Ask only if our rdma_cm is loaded: a request would load it, and the stock one cannot answer. */
static void show_unusable_ports(void)
{
	output_list("unusable_ports");
	if (!access("/sys/module/rdma_cm/version", F_OK))
		request_dump_optional(RDMA_CM_CMD_UNUSABLE_GET, show_unusable_port, NULL);
}

int status_main(struct words *words)
{
	static const char * const modules[] = { "ib_cm", "iw_cm", "rdma_cm", "rdma_ucm" };
	bool pending = false;
	struct kmod_ctx *kmod;
	size_t i;

	if (take_if(words, "help"))
		return fputs("Usage: rdmacm status\n", stdout) < 0;
	take_end(words);
	kmod = check_alloc(LIBKMOD(kmod_new)(NULL, NULL));
	output_list("modules");
	for (i = 0; i < ARRAY_SIZE(modules); i++)
		pending |= show_module(kmod, modules[i]);
	LIBKMOD(kmod_unref)(kmod);
	show_unusable_ports();
	output_flush();
	if (pending && !output_is_json())
		puts("The installed modules take over at the next boot, or after an unload.");
	return EXIT_OK;
}
