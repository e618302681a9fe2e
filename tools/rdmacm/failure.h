/* SPDX-License-Identifier: GPL-2.0 */
/* A failure as the kernel reports it, and its explanation. */
#ifndef RDMACM_FAILURE_H
#define RDMACM_FAILURE_H

#include "id_info.h"

/* The kernel sends reasons by name, so these numbers are private to the tool. */
enum reason {
#define CM_REASON(name, ...) REASON_##name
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
/* Returns the records that @command dumps, oldest first, in an array that the caller frees. */
struct failure *fetch_journal(uint8_t command, size_t *count);

static inline struct failure *fetch_failures(size_t *count)
{
	return fetch_journal(RDMA_CM_CMD_FAILURE_GET, count);
}

/* reasons.c; a {placeholder} in a sentence stands for a detail of the failure */
extern const char * const reason_names[REASONS];
extern const char * const reason_sentences[REASONS];

/* explain.c */
enum reason reason_by_name(const char *name);
/* Returns a buffer that the next call overwrites. */
const char *explain_failure(const struct failure *failure);

#endif
