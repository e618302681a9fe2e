/* SPDX-License-Identifier: GPL-2.0 */
/* The rules that say which sockets move to SDP. libsdp-preload(7) has the file's format. */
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
	USE_REFUSE,	/* fail the call: a line with an error may have meant SDP only */
};

union endpoint {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

struct rule {
	enum role role;
	struct address prefix;	/* its size is 0 for "any" */
	unsigned int first_port;
	unsigned int last_port;
	enum choice choice;
};

/* The rules are constant once they have been read, so they need no lock. */
struct rules {
	enum choice otherwise;
	unsigned int timeout_ms;
	unsigned long unitless_line;	/* the line of a timeout without a unit, or 0 */
	unsigned int count;
	struct rule list[MAX_RULES];
};

/* The rules that apply if there is no file: use both protocols everywhere. */
void rules_default(struct rules *rules);
/*
 * Parse and close @file. Returns false if any line has an error; each error is printed to
 * @errors, and the other lines still apply.
 */
bool rules_read(struct rules *rules, FILE *file, const char *name, FILE *errors);
enum choice rules_choose(const struct rules *rules, enum role role, const union endpoint *where);

/* An IPv4-mapped IPv6 address is returned as IPv4. */
struct address endpoint_address(const union endpoint *endpoint);

#endif
