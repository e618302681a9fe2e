/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A connection's whole life on env.addr, for sweeps that make some step of it fail.
 * A call may then fail, or an event report a failure, but nobody may be left waiting.
 */
#ifndef LIFECYCLE_H
#define LIFECYCLE_H

#include "check.h"

enum scenario { ACCEPTED, REJECTED, WILDCARD, WITH_TIMEOUT, DATAGRAM, MULTICAST };
enum talk { ONE_MESSAGE, LAST_MESSAGE, ZCOPY_MESSAGE };

/*
 * For a failure that is not tried again, such as a first send that completes badly. As with
 * the distribution's modules, a request then ends early with ETIMEDOUT, and the peer never
 * hears of a DREQ.
 */
extern bool send_failure_is_final;
/* The end that fails can then still tell the other. */
extern bool one_send_fails;

/* Each returns whether it reached its goal. */
bool connect_once(int scenario);
bool use_sockets(int talk);

/* Until closed sockets have let go of their ids, and the device has @count again. */
void await_ids(int count);

#endif
