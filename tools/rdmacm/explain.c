// SPDX-License-Identifier: GPL-2.0
/*
 * Explain a failure in one sentence that says what happened and what to check.
 *
 * reasons.c has a sentence for each reason. This file chooses a more specific one where the
 * reject code, the errno or the transport tells more. If several causes leave the same
 * evidence, the sentence names them all and says how to tell them apart. A note follows it if the
 * neighbour table or a VRF points to one more.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "failure.h"

/* The reason codes of a REJ, and the statuses of a SIDR_REP. */
enum {
	REJ_NO_QP = 1,
	REJ_NO_RESOURCES = 3,
	REJ_TIMEOUT = 4,
	REJ_UNSUPPORTED = 5,
	REJ_INVALID_COMM_ID = 6,
	REJ_INVALID_SERVICE_ID = 8,
	REJ_INVALID_TRANSPORT_TYPE = 9,
	REJ_STALE_CONNECTION = 10,
	REJ_INVALID_GID = 12,
	REJ_INVALID_LID = 13,
	REJ_INVALID_MTU = 26,
	REJ_INSUFFICIENT_RESPONDER_RESOURCES = 27,
	REJ_CONSUMER_DEFINED = 28,
	SIDR_UNSUPPORTED = 1,
	SIDR_REJECT = 2,
};

enum diagnosis {
	NO_LISTENER,
	DATAGRAM_REFUSED,
	REPLY_REFUSED,
	REJECTED_WITH_DATA,
	REJECTED_WITHOUT_DATA,
	CLIENT_GAVE_UP,
	SERVER_GAVE_UP,
	STALE_QP,
	PEER_NO_RESOURCES,
	PORT_UNKNOWN,
	MTU_REFUSED,
	TOO_MANY_READS,
	REQUEST_UNSUPPORTED,
	CONNECTION_UNKNOWN,
	TIMEOUT_WHEN_CONNECTED,
	TIMEOUT_AWAITING_RTU,
	TIMEOUT_AFTER_MRA,
	TIMEOUT_AT_LIVE_PEER,
	TIMEOUT_AT_RECENT_PEER,
	TIMEOUT_ON_ROCE_V2,
	TIMEOUT_ON_ROCE_V1,
	TIMEOUT_ON_INFINIBAND,
	TCP_REFUSED,
	TCP_RESET,
	TCP_UNREACHABLE,
	PORT_INACTIVE,
	NOT_IN_PARTITION,
	ALTERNATE_OTHER_PARTITION,
	NOTE_ARP_FLUX,
	NOTE_VRF,
	NOTE_UNUSED_VRF,
};

const char * const diagnosis_sentences[] = {
	[NO_LISTENER] =
		"Nothing listens for RDMA at {peer}: start the service there, and check its port and its RDMA option with \"rdmacm show state listening\" or \"rdma resource show cm_id\".",
	[DATAGRAM_REFUSED] =
		"The application at {peer} refused the request, or listens on another address or has no room: see its log, and \"rdmacm why\" on that host.",
	[REPLY_REFUSED] =
		"The application at {host} refused our reply, or ended before it came: see its log.",
	[REJECTED_WITH_DATA] =
		"The application at {peer} rejected the connection, and gave a reason of its own: see its log, and that of {owner} here.",
	[REJECTED_WITHOUT_DATA] =
		"The request to {peer} was rejected without a reason, either by the application or because the port's listener is bound to another address: \"rdmacm why\" on that host says which, or else its log and \"rdma resource show cm_id\".",
	[CLIENT_GAVE_UP] =
		"The client at {host} gave up before the connection was made: check whether {owner} accepts too slowly, and \"rdmacm why\" on that host.",
	[SERVER_GAVE_UP] =
		"The server at {peer} gave up waiting for us: check for packet loss, and \"rdmacm why\" on that host.",
	[STALE_QP] =
		"{peer} still had a connection to this queue pair number, from before a restart, and has now ended it: try again.",
	[PEER_NO_RESOURCES] =
		"{peer} has no memory or queue pair left for the connection: see \"rdmacm why\" on that host, and \"rdma resource\".",
	[PORT_UNKNOWN] =
		"{peer} does not have the port that the request names, or no route back to us: compare \"rdmacm gid\" and the RoCE versions on both hosts, and its route to {source}.",
	[MTU_REFUSED] =
		"{peer} cannot use the path's MTU: compare the MTU of {netdev} with that of its interface.",
	[TOO_MANY_READS] =
		"{peer} cannot serve as many RDMA Reads at once as we asked for: lower the initiator depth of {owner}.",
	[REQUEST_UNSUPPORTED] =
		"{peer} does not support this kind of request: check that both programs use the same queue pair type.",
	[CONNECTION_UNKNOWN] =
		"{peer} no longer knows the connection, so it was restarted or has given up: see \"rdmacm why\" on that host.",
	[TIMEOUT_WHEN_CONNECTED] =
		"{peer} did not answer a message about its connection, such as the disconnect: it has probably crashed or been cut off, which \"ping {host}\" shows.",
	[TIMEOUT_AWAITING_RTU] =
		"The request from {host} reached us, but it never confirmed our reply: either it has gone or our packets do not get back, which a capture on that host shows.",
	[TIMEOUT_AFTER_MRA] =
		"{peer} has the request, but its application neither accepted nor rejected it {when}: either its backlog is full or it is stuck, which \"rdmacm show state listening\" on that host tells by the number waiting.",
	[TIMEOUT_AT_LIVE_PEER] =
		"{peer} did not answer this request {when}, though its host answered other messages meanwhile, so it is up and within reach: the distribution's modules there drop requests at a full backlog, or a firewall looks into the messages or one of several paths loses them (\"rdmacm why\" and the counters in cm_rx_msgs there show what came).",
	[TIMEOUT_AT_RECENT_PEER] =
		"{peer} did not answer {when}, though its host had answered {silence} before that, so the set-up was right then: if it still answers on other ports, the distribution's modules there drop requests at a full backlog, and if not, look for what has changed since, on that host or in a firewall.",
	[TIMEOUT_ON_ROCE_V2] =
		"{peer} did not answer over RoCE v2 {when}: UDP port 4791 is filtered (\"tcpdump udp port 4791\" there shows nothing, or a firewall rule counts drops), or that host speaks only RoCE v1 or has no RDMA device on the interface (\"rdmacm gid\" there has no roce-v2 entry), or it is down (ping fails), or the distribution's modules there drop requests at a full backlog (it answers on other ports).",
	[TIMEOUT_ON_ROCE_V1] =
		"{peer} did not answer over RoCE v1 {when}: that host speaks only RoCE v2 or has no RDMA device on the interface (\"rdmacm gid\" there has no roce-v1 entry), or a switch drops Ethertype 0x8915 (a capture there shows nothing), or it is down (ping fails), or the distribution's modules there drop requests at a full backlog (it answers on other ports).",
	[TIMEOUT_ON_INFINIBAND] =
		"{peer} did not answer {when}: it is down (ping fails), or has not loaded ib_cm (lsmod there), or the partition is wrong (\"smpquery pkeys\" on both), or the distribution's modules there drop requests at a full backlog (it answers on other ports).",
	[TCP_REFUSED] =
		"The connection to {peer} was refused: nothing listens there or a firewall rejects TCP (\"ss -ltn\" on that host tells which), or on some adapters the application rejected it (\"rdmacm why\" on that host).",
	[TCP_RESET] =
		"The connection to {peer} was reset, of which this adapter says no more: nothing listens there (\"rdmacm show\" on that host), TCP does not get through, or the application rejected it (\"rdmacm why\" on that host).",
	[TCP_UNREACHABLE] =
		"TCP could not reach {host}: check with ping, and for a firewall that rejects [port {port}|the port].",
	[PORT_INACTIVE] =
		"The port[ {link}] is not active: \"ibstat\" tells whether the link is down (check the cable) or still initializing (start a subnet manager).",
	[NOT_IN_PARTITION] =
		"The port of {link} is no member of the partition: check the subnet manager's partitions, and \"smpquery pkeys\".",
	[ALTERNATE_OTHER_PARTITION] =
		"The alternate path's partition or MTU is not the primary's: choose another.",
	[NOTE_ARP_FLUX] =
		"{host} and {same_mac} have one MAC address in \"ip neighbour\": if they are on two ports of that host, the wrong port has answered ARP (ARP flux), so set net.ipv4.conf.all.arp_ignore=1 and net.ipv4.conf.all.arp_announce=2 there, and flush the neighbours here.",
	[NOTE_VRF] =
		"The connection is in [VRF {vrf}|a VRF]: run ping and the like under \"ip vrf exec {vrf}\".",
	[NOTE_UNUSED_VRF] =
		"It did not go through [VRF {unused_vrf}|another VRF], which RDMA enters only by a source address, even under \"ip vrf exec\": if it should, have {owner} bind to the address that \"rdmacm route {host}%{unused_vrf}\" shows.",
};

const size_t diagnosis_count = ARRAY_SIZE(diagnosis_sentences);

static const char *sentence_for_sidr_reject(const struct failure *failure)
{
	if (failure->reject_code == SIDR_UNSUPPORTED)
		return diagnosis_sentences[NO_LISTENER];
	if (failure->reject_code == SIDR_REJECT)
		return diagnosis_sentences[DATAGRAM_REFUSED];
	return NULL;
}

static const char *sentence_for_reject(const struct failure *failure)
{
	if (failure->id_info.datagram)
		return sentence_for_sidr_reject(failure);
	switch (failure->reject_code) {
	case REJ_INVALID_SERVICE_ID:
		return diagnosis_sentences[NO_LISTENER];
	case REJ_CONSUMER_DEFINED:
		if (failure->id_info.passive)
			return diagnosis_sentences[REPLY_REFUSED];
		if (failure->reject_has_data)
			return diagnosis_sentences[REJECTED_WITH_DATA];
		return diagnosis_sentences[REJECTED_WITHOUT_DATA];
	case REJ_TIMEOUT:
		if (failure->id_info.passive)
			return diagnosis_sentences[CLIENT_GAVE_UP];
		return diagnosis_sentences[SERVER_GAVE_UP];
	case REJ_STALE_CONNECTION:
		return diagnosis_sentences[STALE_QP];
	case REJ_NO_QP:
	case REJ_NO_RESOURCES:
		return diagnosis_sentences[PEER_NO_RESOURCES];
	case REJ_INVALID_GID:
	case REJ_INVALID_LID:
		return diagnosis_sentences[PORT_UNKNOWN];
	case REJ_INVALID_MTU:
		return diagnosis_sentences[MTU_REFUSED];
	case REJ_INSUFFICIENT_RESPONDER_RESOURCES:
		return diagnosis_sentences[TOO_MANY_READS];
	case REJ_INVALID_TRANSPORT_TYPE:
	case REJ_UNSUPPORTED:
		return diagnosis_sentences[REQUEST_UNSUPPORTED];
	case REJ_INVALID_COMM_ID:
		return diagnosis_sentences[CONNECTION_UNKNOWN];
	case RDMA_CM_REDIRECT_CM:
	case RDMA_CM_REDIRECT_PORT:
		return reason_sentences[REASON_REDIRECT_NOT_ALLOWED];
	default:
		return NULL;
	}
}

static const char *sentence_for_timeout(const struct failure *failure)
{
	const struct id_info *id_info = &failure->id_info;

	if (failure->step == RDMA_CM_STEP_CONNECTED)
		return diagnosis_sentences[TIMEOUT_WHEN_CONNECTED];
	if (id_info->passive)
		return diagnosis_sentences[TIMEOUT_AWAITING_RTU];
	if (id_info->acknowledged)
		return diagnosis_sentences[TIMEOUT_AFTER_MRA];
	if (failure->answered_meanwhile)
		return diagnosis_sentences[TIMEOUT_AT_LIVE_PEER];
	if (failure->silence_ns)
		return diagnosis_sentences[TIMEOUT_AT_RECENT_PEER];
	if (id_info->transport == RDMA_CM_TRANSPORT_IWARP)
		return reason_sentences[REASON_LIKELY_STREAMING_OR_STUCK];
	if (id_info->version == RDMA_CM_ROCE_VERSION_V2)
		return diagnosis_sentences[TIMEOUT_ON_ROCE_V2];
	if (id_info->version == RDMA_CM_ROCE_VERSION_V1)
		return diagnosis_sentences[TIMEOUT_ON_ROCE_V1];
	if (id_info->transport == RDMA_CM_TRANSPORT_INFINIBAND)
		return diagnosis_sentences[TIMEOUT_ON_INFINIBAND];
	return NULL;
}

static const char *sentence_for_driver_error(const struct failure *failure)
{
	switch (failure->error) {
	case ECONNREFUSED:
		return diagnosis_sentences[TCP_REFUSED];
	case ECONNRESET:
		return diagnosis_sentences[TCP_RESET];
	case EHOSTUNREACH:
	case ENETUNREACH:
		return diagnosis_sentences[TCP_UNREACHABLE];
	default:
		return NULL;
	}
}

static bool is_timeout(enum reason reason)
{
	return reason == REASON_NO_ANSWER || reason == REASON_CONNECT_TIMEOUT ||
	       reason == REASON_CONNECT_ABANDONED;
}

/* Returns NULL if the details add nothing to the reason's own sentence. */
static const char *sentence_by_details(enum reason reason, const struct failure *failure)
{
	bool on_infiniband = failure->id_info.transport == RDMA_CM_TRANSPORT_INFINIBAND;

	if (is_timeout(reason))
		return sentence_for_timeout(failure);
	switch (reason) {
	case REASON_PEER_REJECTED:
		return sentence_for_reject(failure);
	case REASON_DRIVER_CONNECT_FAILED:
		return sentence_for_driver_error(failure);
	case REASON_LINK_DOWN:
		return on_infiniband ? diagnosis_sentences[PORT_INACTIVE] : NULL;
	case REASON_NO_PKEY:
		return on_infiniband ? diagnosis_sentences[NOT_IN_PARTITION] : NULL;
	case REASON_ALTERNATE_MISMATCH:
		return on_infiniband ? diagnosis_sentences[ALTERNATE_OTHER_PARTITION] : NULL;
	default:
		return NULL;
	}
}

enum reason reason_by_name(const char *name)
{
	enum reason reason;

	for (reason = REASON_NONE; reason < REASONS; reason++)
		if (!strcasecmp(reason_names[reason], name))
			return reason;
	return REASON_NONE;
}

void set_reason(struct failure *failure, enum reason reason)
{
	snprintf(failure->reason, sizeof(failure->reason), "%s", reason_names[reason]);
}

/*
 * Could the request have gone to another port of the right host? A RoCE port drops such a packet.
 * An InfiniBand port takes it, and finds no listener for the address.
 */
static bool may_be_arp_flux(enum reason reason, const struct failure *failure)
{
	const struct id_info *id_info = &failure->id_info;

	if (id_info->passive || id_info->acknowledged || !id_info->ifindex ||
	    id_info->peer.address.size != sizeof(struct in_addr))
		return false;
	if (reason == REASON_PEER_REJECTED)
		return id_info->transport == RDMA_CM_TRANSPORT_INFINIBAND &&
		       (failure->reject_code == REJ_INVALID_SERVICE_ID ||
			(failure->reject_code == REJ_CONSUMER_DEFINED &&
			 !failure->reject_has_data));
	return (is_timeout(reason) && !failure->answered_meanwhile) || reason == REASON_DATA_LOST;
}

static void put_note(FILE *text, enum diagnosis note, const struct failure *failure)
{
	fputc(' ', text);
	put_sentence(text, diagnosis_sentences[note], failure);
}

const char *explain_failure(const struct failure *given)
{
	enum reason reason = reason_by_name(given->reason);
	const char *pattern = sentence_by_details(reason, given) ?: reason_sentences[reason];
	struct failure failure = *given;
	static char *sentence;
	size_t size;
	FILE *text;

	if (may_be_arp_flux(reason, &failure))
		find_same_mac(failure.id_info.ifindex, &failure.id_info.peer.address,
			      failure.same_mac);
	free(sentence);
	text = check_alloc(open_memstream(&sentence, &size));
	put_sentence(text, pattern ?: reason_sentences[REASON_NONE], &failure);
	if (*failure.same_mac)
		put_note(text, NOTE_ARP_FLUX, &failure);
	if (failure.unused_vrf)
		put_note(text, NOTE_UNUSED_VRF, &failure);
	else if (failure.id_info.vrf && *failure.id_info.peer.text && pattern &&
		 !strstr(pattern, "{vrf}"))
		put_note(text, NOTE_VRF, &failure);
	if (fclose(text))
		check_alloc(NULL);
	return sentence;
}
