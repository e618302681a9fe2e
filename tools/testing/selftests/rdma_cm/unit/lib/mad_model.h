/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A second codec for CM messages, which moves one bit at a time. Its offsets are
 * written out and use none of the kernel's macros, so that a mistake there or in
 * the module cannot cancel out.
 */
#ifndef MAD_MODEL_H
#define MAD_MODEL_H

#include <ib_cm/codec.h>

#define MODEL_MAD_SIZE		256
#define MODEL_HEADER_SIZE	24
#define MODEL_ATTRIBUTE_AT	16

/**
 * struct model_field - some bits of a MAD, and where struct ibcm_msg has them
 * @name: of the member; NULL ends a list
 * @first_bit: counted from the top bit of the MAD's first byte
 * @width: in bits
 * @member: the member's offset
 * @size: the member's size; one of more than 8 bytes is in wire order
 * @shift: the member's bit that is the field's last
 */
struct model_field {
	const char *name;
	int first_bit;
	int width;
	int member;
	int size;
	int shift;
};

/* Offsets are from the start of the MAD. */
struct model_layout {
	const char *name;
	u16 attribute;
	const struct model_field *fields;
	int data_at;
	int data_size;
	int info_at;
	int info_size;
};

/* The fields that all messages have. */
extern const struct model_field model_header[];
extern const struct model_layout model_layouts[IBCM_KINDS];

void model_encode(const struct ibcm_msg *msg, u8 *mad);

/* Takes @mad for a message of @kind, and checks nothing. */
void model_decode(enum ibcm_kind kind, const u8 *mad, struct ibcm_msg *msg);

/* Set bit @bit, 0 being the least significant, of the member that holds @field. */
void model_set_bit(struct ibcm_msg *msg, const struct model_field *field, int bit);

#endif /* MAD_MODEL_H */
