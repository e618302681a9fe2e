/* SPDX-License-Identifier: GPL-2.0 */
/* The reasons of <rdma/cm_reason_list.h> as an enum, with their names and origins. */
#ifndef CM_COMMON_REASON_H
#define CM_COMMON_REASON_H

#include <linux/errno.h>
#include <linux/types.h>

/* Names are stable. Numbers are not, and never leave the kernel. */
enum cm_reason {
#define CM_REASON(name, ...) CM_REASON_##name
#include <rdma/cm_reason_list.h>
#undef CM_REASON
	CM_REASONS
};

/* Room for any reason, state or input name in a trace record. */
#define CM_NAME_SIZE 28

enum cm_reason_origin {
	CM_ORIGIN_LOCAL,
	CM_ORIGIN_REMOTE,
	CM_ORIGIN_BY_ERRNO,
};

struct cm_reason_info {
	const char *name;
	enum cm_reason_origin origin;
};

static inline const struct cm_reason_info *cm_reason_info(enum cm_reason reason)
{
	static const struct cm_reason_info table[CM_REASONS] = {
#define CM_REASON(name, origin) { #name, CM_ORIGIN_##origin }
#include <rdma/cm_reason_list.h>
#undef CM_REASON
	};

	return &table[reason];
}

static inline const char *cm_reason_name(enum cm_reason reason)
{
	return cm_reason_info(reason)->name;
}

/* Does the evidence point beyond this host? @status is the failure's negative errno. */
static inline bool cm_reason_is_remote(enum cm_reason reason, int status)
{
	enum cm_reason_origin origin = cm_reason_info(reason)->origin;

	if (origin != CM_ORIGIN_BY_ERRNO)
		return origin == CM_ORIGIN_REMOTE;
	return status == -ECONNREFUSED || status == -ECONNRESET || status == -ETIMEDOUT ||
	       status == -EHOSTUNREACH;
}

#endif /* CM_COMMON_REASON_H */
