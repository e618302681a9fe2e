/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IW_CM_MPA_TERMS_H
#define IW_CM_MPA_TERMS_H

#include "frame.h"

/* What the length in an event can hold. */
#define MPA_MAX_CONSUMER_DATA 255

/* This end: its device, and what the consumer wants of it. */
struct mpa_end {
	struct iw_mpa_abilities can;
	bool crc;
	bool revision_1;
	bool peer_to_peer;
	u16 ird;
	u16 ord;
};

bool mpa_is_able(const struct mpa_end *end);

/* The Initiator */
struct mpa_frame mpa_request(const struct mpa_end *end);
enum cm_reason mpa_judge_reply(const struct mpa_end *end, const struct mpa_frame *reply,
			       struct iw_mpa_terms *terms);

/* The Responder */
enum cm_reason mpa_judge_request(const struct mpa_end *end, const struct mpa_frame *request);
struct mpa_frame mpa_reply(const struct mpa_end *end, const struct mpa_frame *request,
			   struct iw_mpa_terms *terms);

#endif /* IW_CM_MPA_TERMS_H */
