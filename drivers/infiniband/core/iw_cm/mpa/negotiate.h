/* SPDX-License-Identifier: GPL-2.0 */
#ifndef IW_CM_MPA_NEGOTIATE_H
#define IW_CM_MPA_NEGOTIATE_H

#include "frame.h"

/* What the length in an event can hold. */
#define MPA_MAX_CONSUMER_DATA 255

/* This end: its device, and what the consumer wants of it. */
struct mpa_endpoint {
	struct iw_mpa_abilities caps;
	bool crc;
	bool revision_1;
	bool peer_to_peer;
	u16 ird;
	u16 ord;
};

bool iwcm_mpa_device_supports(const struct mpa_endpoint *local);

/* The Initiator */
struct mpa_frame iwcm_mpa_build_request(const struct mpa_endpoint *local);
enum cm_reason iwcm_mpa_check_reply(const struct mpa_endpoint *local, const struct mpa_frame *reply,
				    struct iw_mpa_terms *terms);

/* The Responder */
enum cm_reason iwcm_mpa_check_request(const struct mpa_endpoint *local,
				      const struct mpa_frame *request);
struct mpa_frame iwcm_mpa_build_reply(const struct mpa_endpoint *local,
				      const struct mpa_frame *request, struct iw_mpa_terms *terms);

#endif /* IW_CM_MPA_NEGOTIATE_H */
