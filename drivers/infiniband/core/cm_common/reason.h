/* SPDX-License-Identifier: GPL-2.0 */
/* The reasons of <rdma/cm_reason_list.h> as an enum, with their names and origins. */
#ifndef CM_COMMON_REASON_H
#define CM_COMMON_REASON_H

#include <linux/errno.h>
#include <linux/types.h>

/* Names are stable. Numbers are not, and never leave the kernel. */
enum cm_reason {
#define CM_REASON(name, origin) CM_REASON_##name
#include <rdma/cm_reason_list.h>
#undef CM_REASON
	CM_REASONS
};

/* Room for any reason, state or input name in a trace record. */
#define CM_NAME_SIZE 28

static inline const char *cm_reason_name(enum cm_reason reason)
{
	static const char * const names[CM_REASONS] = {
#define CM_REASON(name, origin) #name
#include <rdma/cm_reason_list.h>
#undef CM_REASON
	};

	return names[reason];
}

enum cm_reason_origin {
	CM_ORIGIN_LOCAL,
	CM_ORIGIN_REMOTE,
	CM_ORIGIN_BY_ERRNO,
};

/* Does the evidence point beyond this host? @status is the failure's negative errno. */
static inline bool cm_reason_is_remote(enum cm_reason reason, int status)
{
	static const u8 origins[CM_REASONS] = {
#define CM_REASON(name, origin) CM_ORIGIN_##origin
#include <rdma/cm_reason_list.h>
#undef CM_REASON
	};

	if (origins[reason] != CM_ORIGIN_BY_ERRNO)
		return origins[reason] == CM_ORIGIN_REMOTE;
	return status == -ECONNREFUSED || status == -ECONNRESET || status == -ETIMEDOUT ||
	       status == -EHOSTUNREACH;
}

#endif /* CM_COMMON_REASON_H */
