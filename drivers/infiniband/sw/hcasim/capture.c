// SPDX-License-Identifier: GPL-2.0
/* Recording InfiniBand packets as they are sent, as a pcap file of ERF records. */

#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "capture.h"
#include "hcasim.h"

#define CAPACITY		SZ_16M
#define PCAP_MAGIC		0xa1b2c3d4
#define LINKTYPE_ERF		197
#define ERF_INFINIBAND		21
#define ERF_VARYING_LENGTH	BIT(2)

struct file_header {
	u32 magic;
	u16 major;
	u16 minor;
	u32 unused[2];
	u32 snap_length;
	u32 link_type;
};

struct record_header {
	u32 seconds;
	u32 microseconds;
	u32 saved_length;
	u32 length;
	__le32 erf_fraction;
	__le32 erf_seconds;
	u8 erf_type;
	u8 erf_flags;
	__be16 erf_length;
	__be16 erf_lost;
	__be16 wire_length;
};

/* hcasim_lock guards these. */
static enum hcasim_capture_mode mode;
static u8 *file;
static size_t used;
static bool overflowed;

static void hcasim_capture_append(const void *data, size_t size)
{
	memcpy(file + used, data, size);
	used += size;
}

static bool hcasim_capture_wants(struct sk_buff *skb)
{
	struct hcasim_packet pkt = {};

	if (mode == HCASIM_CAPTURE_GMPS)
		return hcasim_ib_parse(skb, &pkt) && pkt.dest_qp == 1;
	return mode == HCASIM_CAPTURE_ALL;
}

void hcasim_capture(struct sk_buff *skb)
{
	struct record_header header;
	struct timespec64 now;
	u32 length;

	if (!hcasim_capture_wants(skb))
		return;
	if (used + sizeof(header) + skb->len > CAPACITY) {
		overflowed = true;
		return;
	}
	ktime_get_real_ts64(&now);
	length = sizeof(header) - offsetof(struct record_header, erf_fraction) + skb->len;
	header = (struct record_header) {
		.seconds = now.tv_sec,
		.microseconds = now.tv_nsec / NSEC_PER_USEC,
		.saved_length = length,
		.length = length,
		.erf_fraction = cpu_to_le32(((u64)now.tv_nsec << 32) / NSEC_PER_SEC),
		.erf_seconds = cpu_to_le32(now.tv_sec),
		.erf_type = ERF_INFINIBAND,
		.erf_flags = ERF_VARYING_LENGTH,
		.erf_length = cpu_to_be16(length),
		.wire_length = cpu_to_be16(skb->len),
	};
	hcasim_capture_append(&header, sizeof(header));
	hcasim_capture_append(skb->data, skb->len);
}

enum hcasim_capture_mode hcasim_capture_mode(void)
{
	return mode;
}

/* Any mode but "off" begins a new file. */
int hcasim_capture_set_mode(enum hcasim_capture_mode new_mode)
{
	static const struct file_header header = {
		.magic = PCAP_MAGIC,
		.major = 2,
		.minor = 4,
		.snap_length = U16_MAX,
		.link_type = LINKTYPE_ERF,
	};

	if (new_mode != HCASIM_CAPTURE_OFF) {
		if (!file)
			file = __vmalloc(CAPACITY, GFP_NOIO);
		if (!file)
			return -ENOMEM;
		used = 0;
		overflowed = false;
		hcasim_capture_append(&header, sizeof(header));
	}
	mode = new_mode;
	return 0;
}

/*
 * If @buffer is NULL, only returns the size. A capture that overflowed would mislead, so
 * reading it fails.
 */
ssize_t hcasim_capture_read(void *buffer, size_t size)
{
	if (overflowed)
		return -EOVERFLOW;
	if (!buffer)
		return used;
	/* A new file was begun since the reader asked for the size. */
	if (size > used)
		return -ESTALE;
	memcpy(buffer, file, size);
	return size;
}

void hcasim_capture_exit(void)
{
	vfree(file);
}
