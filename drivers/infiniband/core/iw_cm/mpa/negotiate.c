// SPDX-License-Identifier: GPL-2.0
/*
 * MPA negotiation: building the Request and the Reply, checking the peer's frame, and working out
 * the terms (CRC, markers, IRD, ORD and RTR) that then apply. The caller adds any private data to
 * the frames that are built here.
 */
#include <linux/minmax.h>

#include "negotiate.h"

/* Returns the lowest bit that is set: enum iw_mpa_rtr is in order of preference. */
static u8 iwcm_mpa_preferred_rtr(u8 rtr)
{
	return rtr & -rtr;
}

static bool iwcm_mpa_wants_crc(const struct mpa_endpoint *local)
{
	return local->crc || local->caps.needs_crc;
}

/* Can the device provide what the consumer has asked for? */
bool iwcm_mpa_device_supports(const struct mpa_endpoint *local)
{
	return (!local->crc || local->caps.can_crc) && (!local->peer_to_peer || local->caps.rtr);
}

static enum cm_reason iwcm_mpa_check_frame(const struct mpa_endpoint *local,
					   const struct mpa_frame *peer)
{
	if (peer->data_len > MPA_MAX_CONSUMER_DATA)
		return CM_REASON_MPA_DATA_TOO_LONG;
	if (peer->markers && !local->caps.can_send_markers)
		return CM_REASON_MPA_NO_MARKERS;
	if (peer->crc && !local->caps.can_crc)
		return CM_REASON_MPA_NO_CRC;
	return CM_REASON_NONE;
}

/* Returns the terms that apply without RFC 6581's enhanced negotiation. */
static struct iw_mpa_terms iwcm_mpa_base_terms(const struct mpa_endpoint *local,
					       const struct mpa_frame *peer)
{
	return (struct iw_mpa_terms) {
		.ird = local->ird,
		.ord = local->ord,
		.crc = iwcm_mpa_wants_crc(local) || peer->crc,
		.send_markers = peer->markers,
		.receive_markers = local->caps.needs_markers,
	};
}

struct mpa_frame iwcm_mpa_build_request(const struct mpa_endpoint *local)
{
	return (struct mpa_frame) {
		.markers = local->caps.needs_markers,
		.crc = iwcm_mpa_wants_crc(local),
		.enhanced = !local->revision_1,
		.revision = local->revision_1 ? 1 : 2,
		.peer_to_peer = local->peer_to_peer,
		.rtr = local->peer_to_peer ? local->caps.rtr : 0,
		.ird = local->ird,
		.ord = local->ord,
	};
}

/*
 * Check the Responder's Reply. @terms is set even on failure, because a Terminate has to be framed
 * with the agreed markers and CRC.
 */
enum cm_reason iwcm_mpa_check_reply(const struct mpa_endpoint *local, const struct mpa_frame *reply,
				    struct iw_mpa_terms *terms)
{
	u8 usable = local->peer_to_peer ? reply->rtr & local->caps.rtr : 0;
	enum cm_reason reason = iwcm_mpa_check_frame(local, reply);

	*terms = iwcm_mpa_base_terms(local, reply);
	if (reply->rejected)
		return CM_REASON_PEER_REJECTED;
	if (reason)
		return reason;
	if (reply->enhanced == local->revision_1)
		return CM_REASON_MPA_BAD_REVISION;
	if (!reply->enhanced)
		return CM_REASON_NONE;

	if (reply->ord != MPA_ANY_DEPTH)
		terms->ird = max(terms->ird, reply->ord);
	if (terms->ird > local->caps.max_ird)
		return CM_REASON_MPA_IRD_TOO_LOW;
	terms->ord = min(terms->ord, reply->ird);

	if (!reply->ird)
		usable &= ~IW_MPA_RTR_READ;
	terms->rtr = iwcm_mpa_preferred_rtr(usable);
	if ((local->peer_to_peer || reply->peer_to_peer) && !terms->rtr)
		return CM_REASON_MPA_NO_RTR;
	if (terms->rtr == IW_MPA_RTR_READ && !terms->ord)
		terms->ord = 1;
	return CM_REASON_NONE;
}

enum cm_reason iwcm_mpa_check_request(const struct mpa_endpoint *local,
				      const struct mpa_frame *request)
{
	if (request->peer_to_peer && !local->caps.rtr)
		return CM_REASON_MPA_NO_RTR;
	return iwcm_mpa_check_frame(local, request);
}

struct mpa_frame iwcm_mpa_build_reply(const struct mpa_endpoint *local,
				      const struct mpa_frame *request, struct iw_mpa_terms *terms)
{
	struct mpa_frame reply = {
		.is_reply = true,
		.markers = local->caps.needs_markers,
		.enhanced = request->enhanced,
		.revision = request->revision,
		.peer_to_peer = request->peer_to_peer,
	};

	*terms = iwcm_mpa_base_terms(local, request);
	reply.crc = terms->crc;
	if (!request->enhanced)
		return reply;

	if (request->peer_to_peer)
		terms->rtr =
			iwcm_mpa_preferred_rtr((request->rtr & local->caps.rtr) ?: local->caps.rtr);
	if (terms->rtr == IW_MPA_RTR_READ && !terms->ird)
		terms->ird = 1;
	terms->ord = min(terms->ord, request->ird);
	reply.rtr = terms->rtr;
	reply.ird = request->ord == MPA_ANY_DEPTH ? MPA_ANY_DEPTH : terms->ird;
	reply.ord = request->ird == MPA_ANY_DEPTH ? MPA_ANY_DEPTH : terms->ord;
	return reply;
}
