/* SPDX-License-Identifier: GPL-2.0 */
/* The inputs and functions of MPA negotiation. */
#ifndef IW_CM_MPA_NEGOTIATE_H
#define IW_CM_MPA_NEGOTIATE_H

#include "frame.h"

/* The limit of private_data_len in struct iw_cm_event. */
#define MPA_MAX_CONSUMER_DATA 255

/* Our end of the negotiation: the device's capabilities, and what the consumer asks for. */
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
