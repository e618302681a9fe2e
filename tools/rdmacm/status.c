// SPDX-License-Identifier: GPL-2.0
/*
 * rdmacm status: show whether our modules or the distribution's are loaded and installed, what
 * keeps them in use, which ports are unusable, and why the host does not or will not run ours.
 */
#include <glob.h>
#include <libkmod.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/utsname.h>

#include "failure.h"

#define LIBKMOD(function) FROM_LIBRARY("libkmod.so.2", function)

#define MODULE_TREES	"/lib/modules/"
/* tools/install/load-modules writes this. */
#define FALLBACK_FILE	"/run/rdma-cm/fallback"

#define SENTENCE_NOT_BUILT \
	"Our modules are not built for this kernel, or are damaged, so it runs the stock ones: install its headers, and then run \"dkms autoinstall -k %s\" or repeat \"make install\"."

static const char * const modules[] = { "ib_cm", "iw_cm", "rdma_cm", "rdma_ucm" };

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

/* libkmod logs an error if it is asked for the holders of a module that is absent or built in. */
static void show_holders(struct kmod_module *module)
{
	int state = LIBKMOD(kmod_module_get_initstate)(module);
	struct kmod_list *holders = NULL, *entry;
	struct names names = {};

	if (state >= 0 && state != KMOD_MODULE_BUILTIN)
		holders = LIBKMOD(kmod_module_get_holders)(module);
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

static struct kmod_module *find_module(struct kmod_ctx *kmod, const char *name)
{
	struct kmod_module *module;

	if (LIBKMOD(kmod_module_new_from_name)(kmod, name, &module))
		check_alloc(NULL);
	return module;
}

/* Returns true if the installed module differs from the loaded one. */
static bool show_module(struct kmod_ctx *kmod, const char *name)
{
	struct kmod_module *module = find_module(kmod, name);
	const char *loaded, *installed;
	int users;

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

bool show_modules(void)
{
	struct kmod_ctx *kmod = check_alloc(LIBKMOD(kmod_new)(NULL, NULL));
	bool pending = false;
	size_t i;

	output_list("modules");
	for (i = 0; i < ARRAY_SIZE(modules); i++)
		pending |= show_module(kmod, modules[i]);
	LIBKMOD(kmod_unref)(kmod);
	return pending;
}

static void show_unusable_port(const struct reply *reply, void *context)
{
	struct failure failure;

	read_failure(reply, &failure);
	/* An older rdma_cm knows only this reason, and does not name it. */
	if (!*failure.reason)
		set_reason(&failure, REASON_NO_QP1);
	output_record();
	show_link(reply);
	output_string("reason", "unusable", failure.reason);
	output_sentence("sentence", explain_failure(&failure));
}

/* Ask only if our rdma_cm is loaded: a request would load it, and the stock one cannot answer. */
static void show_unusable_ports(void)
{
	output_list("unusable_ports");
	if (!access("/sys/module/rdma_cm/version", F_OK))
		request_dump_optional(RDMA_CM_CMD_UNUSABLE_GET, show_unusable_port, NULL);
}

static void show_problem(const char *problem, const char *release, bool is_fault,
			 const char *sentence)
{
	output_record();
	output_string("result", NULL, is_fault ? "fault" : "warning");
	output_string("problem", NULL, problem);
	output_string("kernel", "kernel", release);
	output_sentence("sentence", sentence);
}

/* Returns true if the last attempt to load our modules has ended with the stock ones. */
static bool show_fallback(const char *release)
{
	FILE *file = fopen(FALLBACK_FILE, "re");
	char sentence[1024];
	size_t length;
	char *newline;

	if (!file)
		return false;
	length = fread(sentence, 1, sizeof(sentence) - 1, file);
	fclose(file);
	if (!length)
		return false;
	sentence[length - (sentence[length - 1] == '\n')] = 0;
	while ((newline = strchr(sentence, '\n')))
		*newline = ' ';
	show_problem("fallback", release, true, sentence);
	return true;
}

/* A host may have the tools alone. Our modules, for whichever kernel, come with their loader. */
static bool host_wants_ours(void)
{
	return !access("/usr/libexec/rdma-cm/load-modules", F_OK);
}

static bool kernel_has_ours(const char *tree)
{
	struct kmod_ctx *kmod = check_alloc(LIBKMOD(kmod_new)(tree, NULL));
	bool has_all = true;
	size_t i;

	for (i = 0; has_all && i < ARRAY_SIZE(modules); i++) {
		struct kmod_module *module = find_module(kmod, modules[i]);

		has_all = !strcmp(installed_variant(module), "ours");
		LIBKMOD(kmod_module_unref)(module);
	}
	LIBKMOD(kmod_unref)(kmod);
	return has_all;
}

/*
 * Returns true if the running kernel lacks our modules, or a newer one, which the next boot would
 * choose. DKMS does not build for the older kernels that it finds, so those get only a warning.
 */
static bool show_kernels_without_ours(const char *running)
{
	bool any_fault = false;
	glob_t trees = {};
	size_t i;

	/* A kernel that has been removed can leave its folder behind, but not its modules. */
	glob(MODULE_TREES "*/kernel", 0, NULL, &trees);
	for (i = 0; i < trees.gl_pathc; i++) {
		char *tree = trees.gl_pathv[i], *release = tree + strlen(MODULE_TREES), *sentence;
		bool is_fault;

		*strchr(release, '/') = 0;
		if (kernel_has_ours(tree))
			continue;
		is_fault = strverscmp(release, running) >= 0;
		any_fault |= is_fault;
		if (asprintf(&sentence, SENTENCE_NOT_BUILT, release) < 0)
			check_alloc(NULL);
		show_problem("not_built", release, is_fault, sentence);
		free(sentence);
	}
	globfree(&trees);
	return any_fault;
}

/* Returns true if there is a fault. */
static bool show_problems(void)
{
	struct utsname system;
	bool fault;

	uname(&system);
	output_list("problems");
	fault = show_fallback(system.release);
	if (host_wants_ours())
		fault |= show_kernels_without_ours(system.release);
	return fault;
}

int status_main(struct words *words)
{
	bool pending, fault;

	if (take_if(words, "help"))
		return fputs("Usage: rdmacm status\n", stdout) < 0;
	take_end(words);
	pending = show_modules();
	show_unusable_ports();
	fault = show_problems();
	output_flush();
	if (fault)
		return EXIT_REFUSED;
	if (output_is_json())
		return EXIT_OK;
	if (pending)
		puts("The installed modules take over at the next boot, or after an unload.");
	else if (access("/sys/module/rdma_cm", F_OK))
		puts("The modules load when they are first needed, or with \"modprobe rdma_ucm\".");
	return EXIT_OK;
}
