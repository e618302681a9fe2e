/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A whole connection on env.addr, from creating the ids to closing them, for sweeps that make
 * each step fail in turn. A call may then fail, or an event may report a failure, but neither
 * end may be left waiting.
 */
#ifndef LIFECYCLE_H
#define LIFECYCLE_H

#include "check.h"

enum scenario { ACCEPTED, REJECTED, WILDCARD, WITH_TIMEOUT, DATAGRAM, MULTICAST };
enum traffic { ONE_MESSAGE, LAST_MESSAGE, ZCOPY_MESSAGE };

/*
 * Set this if the failed send is not retried, such as a first send that completes with an
 * error. As on the stock modules, a request then ends early with ETIMEDOUT, and a DREQ never
 * reaches the peer.
 */
extern bool send_failure_is_final;
/* Set this if only one send fails, so that the failing end can still notify the other. */
extern bool one_send_fails;

/* Each returns whether it reached its goal. */
bool connect_once(int scenario);
bool use_sockets(int traffic);

/* Waits until closed sockets have released their ids, and the device has @count ids again. */
void await_ids(int count);

#endif
