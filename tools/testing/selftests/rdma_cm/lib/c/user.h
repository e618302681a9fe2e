/* SPDX-License-Identifier: GPL-2.0 */
/* Giving up root, for good. */
#ifndef USER_H
#define USER_H

#include <sys/types.h>

void become(uid_t uid);
/* Becomes @owner, and enters a new user namespace. become() can then switch among uids 1 to 9. */
void enter_user_namespace_as(uid_t owner);

#endif
