/* SPDX-License-Identifier: GPL-2.0 */
/* Initialisation of the GID table, called by the module that it is linked into. */
#ifndef GID_TABLE_MODULE_H
#define GID_TABLE_MODULE_H

int gid_table_init(void);
void gid_table_exit(void);

#endif /* GID_TABLE_MODULE_H */
