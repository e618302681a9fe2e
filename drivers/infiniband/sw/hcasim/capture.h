/* SPDX-License-Identifier: GPL-2.0 */
/* Capture of InfiniBand packets into a pcap file. */
#ifndef HCASIM_CAPTURE_H
#define HCASIM_CAPTURE_H

#include <linux/skbuff.h>

enum hcasim_capture_mode {
	HCASIM_CAPTURE_OFF,
	HCASIM_CAPTURE_GMPS,
	HCASIM_CAPTURE_ALL,
};

/* All of these but hcasim_capture_exit() need hcasim_lock. */
void hcasim_capture(struct sk_buff *skb);
enum hcasim_capture_mode hcasim_capture_mode(void);
int hcasim_capture_set_mode(enum hcasim_capture_mode mode);
ssize_t hcasim_capture_read(void *buffer, size_t size);
void hcasim_capture_exit(void);

#endif /* HCASIM_CAPTURE_H */
