/* SPDX-License-Identifier: GPL-2.0 */
/* The configfs files of hcasim's HCAs hca0, hca1 and so on. */
#ifndef HCA_FILES_H
#define HCA_FILES_H

/* The HCAs at the two ends of a topology. */
enum { CLIENT, SERVER };

/* How long our ib_cm uses an address handle. */
#define AH_LIFETIME_MS	2000

/* Returns the path, in a static buffer. */
const char *hca_file(int hca, const char *name);
/* The number that follows @key in a file of the HCA. */
long hca_count(int hca, const char *name, const char *key);
/* The address handles of both ends that have been "created", or so with "irqs_off". */
long count_ahs(const char *key);

#endif
