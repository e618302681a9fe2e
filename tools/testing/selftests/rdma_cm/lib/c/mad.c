// SPDX-License-Identifier: GPL-2.0
/* Builds and reads CM MADs one bit at a time, by the layout in mad.h. */
#include "mad.h"

#define FIRST_BIT(field)	((unsigned int)(field) >> 8)
#define WIDTH(field)		((unsigned int)(field) & 0xff)

struct mad mad_new(enum mad_attr attr, uint64_t tid)
{
	struct mad mad = {};

	mad_set(&mad, MAD_BASE_VERSION, 1);
	mad_set(&mad, MAD_CLASS, 0x07);
	mad_set(&mad, MAD_CLASS_VERSION, 2);
	mad_set(&mad, MAD_METHOD, 0x03);
	mad_set(&mad, MAD_TID, tid);
	mad_set(&mad, MAD_ATTR, attr);
	return mad;
}

struct mad mad_hello(bool is_reply, uint32_t features, uint32_t epoch)
{
	struct mad hello = mad_new(EXTENSION_ATTR, 0);

	mad_set(&hello, MAD_CLASS_SPECIFIC, EXTENSION_MAGIC);
	mad_set(&hello, HELLO_NO_IDS, UINT64_MAX);
	mad_set(&hello, HELLO_IS_REPLY, is_reply);
	mad_set(&hello, HELLO_FEATURES, features);
	mad_set(&hello, HELLO_EPOCH, epoch);
	return hello;
}

struct mad mad_early_copy(struct mad mad)
{
	if (mad_get(&mad, MAD_ATTR) == REQ)
		mad_set(&mad, REQ_RESERVED, 0xff);
	mad_set(&mad, MAD_ATTR, mad_get(&mad, MAD_ATTR) | EXTENSION_ATTR);
	mad_set(&mad, MAD_CLASS_SPECIFIC, EXTENSION_MAGIC);
	return mad;
}

uint64_t mad_get(const struct mad *mad, enum mad_field field)
{
	unsigned int end = FIRST_BIT(field) + WIDTH(field);
	uint64_t value = 0;

	for (unsigned int bit = FIRST_BIT(field); bit < end; bit++)
		value = value << 1 | !!(mad->bytes[bit / 8] & 0x80 >> bit % 8);
	return value;
}

void mad_set(struct mad *mad, enum mad_field field, uint64_t value)
{
	for (unsigned int i = WIDTH(field); i--; value >>= 1) {
		unsigned int bit = FIRST_BIT(field) + i;

		mad->bytes[bit / 8] &= ~(0x80 >> bit % 8);
		mad->bytes[bit / 8] |= (value & 1) << (7 - bit % 8);
	}
}

void *mad_at(struct mad *mad, enum mad_field field)
{
	return &mad->bytes[FIRST_BIT(field) / 8];
}

const char *mad_name(enum mad_attr attr)
{
	static const char * const names[] = {
		"REQ", "MRA", "REJ", "REP", "RTU", "DREQ", "DREP", "SIDR_REQ", "SIDR_REP",
		"LAP", "APR",
	};

	return attr >= REQ && attr <= APR ? names[attr - REQ] : "unknown message";
}
