// SPDX-License-Identifier: GPL-2.0
/* Checks a table of names that tracepoints print. */
#include <string.h>
#include <cm_common/reason.h>

#include "names.h"
#include "expect.h"

void expect_names(const char *(*name_of)(int), int count)
{
	for (int i = 0; i < count; i++) {
		const char *name = name_of(i);

		tap_at("name %d, %s", i, name ?: "missing");
		if (!EXPECT(name))
			continue;
		EXPECT_IN(strlen(name), 1, CM_NAME_SIZE - 1);
		for (int other = 0; other < i; other++)
			EXPECT(!name_of(other) || strcmp(name_of(other), name));
	}
}
