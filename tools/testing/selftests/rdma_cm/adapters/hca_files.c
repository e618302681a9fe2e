// SPDX-License-Identifier: GPL-2.0
/* Reads the counters of hcasim's HCAs; see hca_files.h. */
#include "check.h"
#include "hca_files.h"

const char *hca_file(int hca, const char *name)
{
	static char path[128];

	snprintf(path, sizeof(path), "/sys/kernel/config/hcasim/hcas/hca%d/%s", hca, name);
	return path;
}

long hca_count(int hca, const char *name, const char *key)
{
	FILE *file = fopen(hca_file(hca, name), "r");
	char word[32];
	long count;

	CHECK(file);
	do
		CHECK_EQ(fscanf(file, "%31s %ld", word, &count), 2);
	while (strcmp(word, key));
	fclose(file);
	return count;
}

long count_ahs(const char *key)
{
	return hca_count(CLIENT, "quirks/fail_ahs", key) +
	       hca_count(SERVER, "quirks/fail_ahs", key);
}
