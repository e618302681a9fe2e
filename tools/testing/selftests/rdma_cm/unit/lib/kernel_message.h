/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel sends to the port mapper: the inverses of the daemon's three parsers. */
#ifndef KERNEL_MESSAGE_H
#define KERNEL_MESSAGE_H

#include <libmnl/libmnl.h>
#include <rdmapmd/message.h>

/* Each returns a buffer that the next call of any overwrites. */
struct nlmsghdr *kernel_request(const struct message *message);
struct nlmsghdr *kernel_outcome(const struct outcome *outcome);
struct nlmsghdr *kernel_family_event(const struct family_event *event);

#endif /* KERNEL_MESSAGE_H */
