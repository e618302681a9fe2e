/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RDMACM_FAILURE_H
#define RDMACM_FAILURE_H

#include "id_info.h"

/* The kernel sends names: these numbers are the tool's own. */
enum reason {
#define CM_REASON(name, origin) REASON_##name
#include <rdma/cm_reason_list.h>
#undef CM_REASON
	REASONS
};

struct failure {
	struct id_info id_info;
	char reason[32];
	uint64_t time_ns;
	uint64_t count;
	uint32_t step;
	uint32_t error;
	uint32_t reject_code;
	bool remote;
	bool reject_has_data;
	size_t reject_info_size;
	uint8_t reject_info[RDMA_CM_REJECT_INFO_SIZE];
};

/* failure.c */
void read_failure(const struct reply *reply, struct failure *failure);
void show_time(uint64_t ns, bool with_date);
void show_failure(const struct failure *failure);
/* Returns those of the namespace, oldest first, to be freed. */
struct failure *fetch_failures(size_t *count);

/* reasons.c; a {word} in a sentence stands for a detail of the failure */
extern const char * const reason_names[REASONS];
extern const char * const reason_sentences[REASONS];

/* details.c */
const char *sentence_by_details(enum reason reason, const struct failure *failure);

/* explain.c; returns a buffer that the next call overwrites */
enum reason reason_by_name(const char *name);
const char *explain_failure(const struct failure *failure);

#endif
