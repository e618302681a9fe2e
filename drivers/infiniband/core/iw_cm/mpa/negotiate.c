// SPDX-License-Identifier: GPL-2.0
/* What to ask for, what to answer, and what then holds. The frames here have no data. */
#include <linux/minmax.h>

#include "negotiate.h"

static u8 preferred(u8 rtr)
{
	return rtr & -rtr;
}

static bool wants_crc(const struct mpa_end *end)
{
	return end->crc || end->can.needs_crc;
}

bool mpa_is_able(const struct mpa_end *end)
{
	return (!end->crc || end->can.can_crc) && (!end->peer_to_peer || end->can.rtr);
}

static enum cm_reason judge(const struct mpa_end *end, const struct mpa_frame *theirs)
{
	if (theirs->data_len > MPA_MAX_CONSUMER_DATA)
		return CM_REASON_MPA_DATA_TOO_LONG;
	if (theirs->markers && !end->can.can_send_markers)
		return CM_REASON_MPA_NO_MARKERS;
	if (theirs->crc && !end->can.can_crc)
		return CM_REASON_MPA_NO_CRC;
	return CM_REASON_NONE;
}

static struct iw_mpa_terms unenhanced_terms(const struct mpa_end *end,
					    const struct mpa_frame *theirs)
{
	return (struct iw_mpa_terms) {
		.ird = end->ird,
		.ord = end->ord,
		.crc = wants_crc(end) || theirs->crc,
		.send_markers = theirs->markers,
		.receive_markers = end->can.needs_markers,
	};
}

struct mpa_frame mpa_request(const struct mpa_end *end)
{
	return (struct mpa_frame) {
		.markers = end->can.needs_markers,
		.crc = wants_crc(end),
		.enhanced = !end->revision_1,
		.revision = end->revision_1 ? 1 : 2,
		.peer_to_peer = end->peer_to_peer,
		.rtr = end->peer_to_peer ? end->can.rtr : 0,
		.ird = end->ird,
		.ord = end->ord,
	};
}

/* @terms is set in any case, since a Terminate has to be framed as agreed. */
enum cm_reason mpa_judge_reply(const struct mpa_end *end, const struct mpa_frame *reply,
			       struct iw_mpa_terms *terms)
{
	u8 usable = end->peer_to_peer ? reply->rtr & end->can.rtr : 0;
	enum cm_reason reason = judge(end, reply);

	*terms = unenhanced_terms(end, reply);
	if (reply->rejected)
		return CM_REASON_PEER_REJECTED;
	if (reason)
		return reason;
	if (reply->enhanced == end->revision_1)
		return CM_REASON_MPA_BAD_REVISION;
	if (!reply->enhanced)
		return CM_REASON_NONE;

	if (reply->ord != MPA_ANY_DEPTH)
		terms->ird = max(terms->ird, reply->ord);
	if (terms->ird > end->can.max_ird)
		return CM_REASON_MPA_IRD_TOO_LOW;
	terms->ord = min(terms->ord, reply->ird);

	if (!reply->ird)
		usable &= ~IW_MPA_RTR_READ;
	terms->rtr = preferred(usable);
	if ((end->peer_to_peer || reply->peer_to_peer) && !terms->rtr)
		return CM_REASON_MPA_NO_RTR;
	if (terms->rtr == IW_MPA_RTR_READ && !terms->ord)
		terms->ord = 1;
	return CM_REASON_NONE;
}

enum cm_reason mpa_judge_request(const struct mpa_end *end, const struct mpa_frame *request)
{
	if (request->peer_to_peer && !end->can.rtr)
		return CM_REASON_MPA_NO_RTR;
	return judge(end, request);
}

struct mpa_frame mpa_reply(const struct mpa_end *end, const struct mpa_frame *request,
			   struct iw_mpa_terms *terms)
{
	struct mpa_frame reply = {
		.is_reply = true,
		.markers = end->can.needs_markers,
		.enhanced = request->enhanced,
		.revision = request->revision,
		.peer_to_peer = request->peer_to_peer,
	};

	*terms = unenhanced_terms(end, request);
	reply.crc = terms->crc;
	if (!request->enhanced)
		return reply;

	if (request->peer_to_peer)
		terms->rtr = preferred((request->rtr & end->can.rtr) ?: end->can.rtr);
	if (terms->rtr == IW_MPA_RTR_READ && !terms->ird)
		terms->ird = 1;
	terms->ord = min(terms->ord, request->ird);
	reply.rtr = terms->rtr;
	reply.ird = request->ord == MPA_ANY_DEPTH ? MPA_ANY_DEPTH : terms->ird;
	reply.ord = request->ird == MPA_ANY_DEPTH ? MPA_ANY_DEPTH : terms->ord;
	return reply;
}
