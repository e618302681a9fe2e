/* SPDX-License-Identifier: GPL-2.0 */
/* A failure as the kernel reports it, and its explanation. */
#ifndef RDMACM_FAILURE_H
#define RDMACM_FAILURE_H

#include "id_info.h"

/* The kernel sends reasons by name, so these numbers are private to the tool. */
enum reason {
#define CM_REASON(name, ...) REASON_##name
#include "reason_list.h"
#undef CM_REASON
	REASONS
};

struct failure {
	struct id_info id_info;
	char reason[32];
	uint64_t time_ns;
	uint64_t count;
	uint64_t silence_ns;
	uint32_t unused_vrf;
	uint32_t step;
	uint32_t error;
	uint32_t reject_code;
	bool remote;
	bool answered_meanwhile;
	bool reject_has_data;
	size_t reject_info_size;
	uint8_t reject_info[RDMA_CM_REJECT_INFO_SIZE];

	/* What this tool has found out itself. */
	uint32_t largest_packet;
	const char *action;		/* what a library could not do */
	const char *completion;
	char same_mac[INET6_ADDRSTRLEN];
};

/* failure.c */
void read_failure(const struct reply *reply, struct failure *failure);
void show_time(uint64_t ns, bool with_date);
void show_failure(const struct failure *failure);
/* A whole record, with the date. */
void show_past_failure(const struct failure *failure);
/* Returns the records that @command dumps, oldest first, in an array that the caller frees. */
struct failure *fetch_journal(uint8_t command, size_t *count);

static inline struct failure *fetch_failures(size_t *count)
{
	return fetch_journal(RDMA_CM_CMD_FAILURE_GET, count);
}

/* reasons.c; the sentences are patterns for put_sentence() */
extern const char * const reason_names[REASONS];
extern const char * const reason_sentences[REASONS];

/* sentence.c */
void put_sentence(FILE *file, const char *pattern, const struct failure *failure);
/* False for a name that is no detail's, or a bracket, brace or quote that has no partner. */
bool pattern_is_valid(const char *pattern);

/* neighbour.c; leaves @text alone unless another IPv4 neighbour has the MAC address of @address */
void find_same_mac(uint32_t ifindex, const struct address *address, char text[INET6_ADDRSTRLEN]);

/* explain.c */
extern const char * const diagnosis_sentences[];
extern const size_t diagnosis_count;

enum reason reason_by_name(const char *name);
void set_reason(struct failure *failure, enum reason reason);
/* Returns a buffer that the next call overwrites. */
const char *explain_failure(const struct failure *failure);

#endif
