/* SPDX-License-Identifier: GPL-2.0 */
/* MPA's Request and Reply frames, in parsed form. */
#ifndef IW_CM_MPA_FRAME_H
#define IW_CM_MPA_FRAME_H

#include <cm_common/reason.h>
#include <rdma/iw_mpa.h>

#define MPA_HEADER_LEN		20
#define MPA_MAX_FRAME_LEN	(MPA_HEADER_LEN + 512)
/* An IRD or ORD of this value is not negotiated by MPA, but left to the consumers. */
#define MPA_ANY_DEPTH		0x3fff
#define MPA_MAX_TERMINATE_LEN	32

/*
 * An MPA Request or Reply. The fields from @peer_to_peer to @ord are valid only if @enhanced is
 * set. @data points to the consumer's part of the private data, which is not copied.
 */
struct mpa_frame {
	bool is_reply;
	bool markers;
	bool crc;
	bool rejected;
	bool enhanced;
	u8 revision;
	bool peer_to_peer;
	u8 rtr;
	u16 ird;
	u16 ord;
	u16 data_len;
	const void *data;
};

enum mpa_terminate_code {
	MPA_TERMINATE_IRD = 6,
	MPA_TERMINATE_RTR = 7,
};

enum cm_reason iwcm_mpa_parse(const u8 *bytes, size_t len, bool is_reply, struct mpa_frame *frame,
			      size_t *missing);
size_t iwcm_mpa_encode(const struct mpa_frame *frame, u8 *bytes);
size_t iwcm_mpa_encode_terminate(enum mpa_terminate_code code, const struct iw_mpa_terms *terms,
				 u8 *bytes);
size_t iwcm_mpa_rtr_len(const struct iw_mpa_terms *terms);

#endif /* IW_CM_MPA_FRAME_H */
