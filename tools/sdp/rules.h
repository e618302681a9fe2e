/* SPDX-License-Identifier: GPL-2.0 */
/* Which sockets move to SDP. libsdp-preload(7) has the file's format. */
#ifndef SDP_RULES_H
#define SDP_RULES_H

#include "text.h"

#define MAX_RULES		256
#define DEFAULT_TIMEOUT_MS	2000
#define MAX_TIMEOUT_MS		75000

enum role {
	ROLE_CONNECT,
	ROLE_LISTEN,
};

enum choice {
	USE_TCP,
	USE_SDP,
	USE_BOTH,
	USE_REFUSE,	/* a line with a mistake may have meant SDP only */
};

union endpoint {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct rule {
	enum role role;
	struct address prefix;	/* of size 0 for any address */
	unsigned int first_port;
	unsigned int last_port;
	enum choice choice;
};

/* Constant once read. */
struct rules {
	enum choice otherwise;
	unsigned int timeout_ms;
	unsigned long unitless_line;	/* of a timeout without a unit, or 0 */
	unsigned int count;
	struct rule list[MAX_RULES];
};

/* For want of a file: both, everywhere. */
void rules_default(struct rules *rules);
/* Closes @file. False if it has a mistake; each goes to @errors, and the other lines count. */
bool rules_read(struct rules *rules, FILE *file, const char *name, FILE *errors);
enum choice rules_choose(const struct rules *rules, enum role role, const union endpoint *where);

/* An IPv4 address that is written as IPv6 comes back as IPv4. */
struct address endpoint_address(const union endpoint *endpoint);

#endif
