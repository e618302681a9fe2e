// SPDX-License-Identifier: GPL-2.0
/*
 * Libraries that only one command needs are loaded when it first calls them. Linking them, with
 * all that they need in turn, would more than double the time of any other command.
 */
#include <dlfcn.h>

#include "rdmacm.h"

void *library_function(const char *library, const char *name)
{
	void *handle = dlopen(library, RTLD_LAZY | RTLD_GLOBAL);
	void *function = handle ? dlsym(handle, name) : NULL;

	if (!function)
		die(EXIT_REFUSED, NULL, "this command needs %s: %s", library, dlerror());
	return function;
}
