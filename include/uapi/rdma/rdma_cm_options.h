/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* Options for librdmacm's rdma_set_option(), beyond those of <rdma/rdma_cma.h>. */
#ifndef _UAPI_RDMA_CM_OPTIONS_H
#define _UAPI_RDMA_CM_OPTIONS_H

#include <linux/types.h>

/* The option level, numbered far from the kernel's own. Modules that lack it fail with ENOSYS. */
#define RDMA_OPTION_CM 0x434d

enum {
	/* An int, an enum rdma_roce_policy. Set it before rdma_resolve_addr(). */
	RDMA_OPTION_CM_ROCE_POLICY,
	/*
	 * A struct sockaddr_in, sockaddr_in6 or sockaddr_ib: the address to which CM messages are
	 * sent. With AF_UNSPEC they go to the destination itself, whatever the proxy rules say.
	 * Set it before rdma_connect().
	 */
	RDMA_OPTION_CM_ADDRESS,
	/* As RDMA_OPTION_CM_ADDRESS, but given as a struct ibv_path_record of 64 bytes. */
	RDMA_OPTION_CM_PATH,
	/* An int: how many redirects to follow. Set it before rdma_connect(). */
	RDMA_OPTION_CM_MAX_REDIRECTS,
	/*
	 * An array of struct rdma_cm_endpoint: the devices for which this listener accepts
	 * requests as a proxy. Set it before rdma_listen(). It needs CAP_NET_ADMIN.
	 */
	RDMA_OPTION_CM_PROXY_FOR,
	/* A struct rdma_cm_identity. Set it before accepting a request for such a device. */
	RDMA_OPTION_CM_PROXY_IDENTITY,
	/*
	 * A struct rdma_cm_redirect. This answers a request with a redirect, in place of
	 * rdma_reject().
	 */
	RDMA_OPTION_CM_REDIRECT,
	/*
	 * An int: the connect timeout in milliseconds, or 0 for the network namespace's default.
	 * Set it before rdma_connect().
	 */
	RDMA_OPTION_CM_CONNECT_TIMEOUT,
	/*
	 * A struct rdma_cm_failure, which the kernel fills in. It is read through
	 * rdma_set_option() because librdmacm has no call to get an option.
	 */
	RDMA_OPTION_CM_GET_FAILURE,
	/*
	 * An int: the keepalive period in milliseconds, 0 for the network namespace's default, or
	 * RDMA_CM_KEEPALIVE_OFF. Set it at any time. A listener's children inherit it.
	 */
	RDMA_OPTION_CM_KEEPALIVE,
	/* A struct rdma_handoff_option, followed by the last streaming message, if there is one. */
	RDMA_OPTION_CM_HANDOFF = 16,
};

#define RDMA_CM_MAX_REDIRECTS		16
#define RDMA_CM_MAX_ENDPOINTS		256
#define RDMA_CM_MAX_TIMEOUT_MS		3600000
#define RDMA_CM_MIN_KEEPALIVE_MS	1000
#define RDMA_CM_KEEPALIVE_OFF		(-1)

/* Reserved fields must be zero. */

/*
 * A port of the device for which a proxy acts. A field that is zero matches anything; if both are
 * given, both must match.
 */
struct rdma_cm_endpoint {
	__u8 gid[16];		/* on RoCE, its IPv6 or IPv4-mapped address */
	__u32 lid;
	__u32 reserved;
};

/* What a proxy's REP says in the name of the device. */
struct rdma_cm_identity {
	__be64 ca_guid;
	__u32 starting_psn;	/* the first PSN that the device's QP expects */
	__u32 reserved;
};

/*
 * The values of rdma_cm_redirect.what. They are the reason codes of the REJ, and so also the
 * status that a client sees if it does not follow the redirect.
 */
enum {
	RDMA_CM_REDIRECT_CM = 24,	/* ask the CM at @gid, or else at @lid */
	RDMA_CM_REDIRECT_PORT = 25,	/* ask this CM again, for the port at @gid */
};

struct rdma_cm_redirect {
	__u32 what;
	__u8 gid[16];
	__u32 lid;		/* only for RDMA_CM_REDIRECT_CM */
	__u16 pkey;		/* only for RDMA_CM_REDIRECT_CM; 0 keeps the P_Key */
	__u16 reserved[11];
};

/* The step at which an id failed. */
enum rdma_cm_step {
	RDMA_CM_STEP_NONE,
	RDMA_CM_STEP_BIND,
	RDMA_CM_STEP_LISTEN,
	RDMA_CM_STEP_ADDRESS,
	RDMA_CM_STEP_ROUTE,
	RDMA_CM_STEP_CONNECT,
	RDMA_CM_STEP_ACCEPT,
	RDMA_CM_STEP_CONNECTED,
	RDMA_CM_STEP_MULTICAST,
};

#define RDMA_CM_REJECT_INFO_SIZE 72

/**
 * struct rdma_cm_failure - an id's latest failure
 * @reason: one of the stable names of <rdma/cm_reason_list.h>, or "NONE"
 * @step: an enum rdma_cm_step
 * @error: a positive errno, or 0
 * @reject_code: the REJ's reason or the SIDR status, received or sent; else 0
 * @remote: 1 if the cause appears to be the peer or the network, and not this host
 * @reject_info_len: the number of valid bytes in @reject_info
 * @reject_info: the additional information of a reject that was received
 * @reserved: zero
 */
struct rdma_cm_failure {
	char reason[32];
	__u32 step;
	__u32 error;
	__u32 reject_code;
	__u16 remote;
	__u16 reject_info_len;
	__u8 reject_info[RDMA_CM_REJECT_INFO_SIZE];
	__u32 reserved[2];
};

/**
 * enum rdma_roce_policy - how a connection's RoCE version is chosen
 * @RDMA_ROCE_POLICY_NONE: only for an id: the rules and the port decide
 * @RDMA_ROCE_POLICY_DEFAULT: the port's default_roce_mode
 * @RDMA_ROCE_POLICY_BY_ROUTE: v1 on the local subnet, v2 through a gateway
 * @RDMA_ROCE_POLICY_V1: always v1
 * @RDMA_ROCE_POLICY_V2: always v2
 */
enum rdma_roce_policy {
	RDMA_ROCE_POLICY_NONE,
	RDMA_ROCE_POLICY_DEFAULT,
	RDMA_ROCE_POLICY_BY_ROUTE,
	RDMA_ROCE_POLICY_V1,
	RDMA_ROCE_POLICY_V2,
};

/* In MPA, the Initiator sends the Request and the Responder answers it. */
enum rdma_handoff_role {
	RDMA_HANDOFF_INITIATOR = 1,
	RDMA_HANDOFF_RESPONDER,
};

/**
 * enum rdma_handoff_flags - what to ask for in MPA
 * @RDMA_HANDOFF_CRC: ask for CRCs; they are also used if the peer or the device wants them
 * @RDMA_HANDOFF_REVISION_1: for an Initiator: use MPA revision 1, which has no read depths
 *	and no peer-to-peer start
 * @RDMA_HANDOFF_PEER_TO_PEER: for an Initiator: let the Responder send first
 */
enum rdma_handoff_flags {
	RDMA_HANDOFF_CRC		= 1 << 0,
	RDMA_HANDOFF_REVISION_1		= 1 << 1,
	RDMA_HANDOFF_PEER_TO_PEER	= 1 << 2,
};

#define RDMA_HANDOFF_MAX_MESSAGE	4096
#define RDMA_HANDOFF_MAX_TIMEOUT_MS	60000

/**
 * struct rdma_handoff_option - convert a TCP connection to iWARP
 * @fd: an established TCP socket; it is closed if, and only if, the call succeeds
 * @role: an enum rdma_handoff_role
 * @flags: enum rdma_handoff_flags
 * @timeout_ms: the limit on each wait for the peer; 0 means 10 s
 */
struct rdma_handoff_option {
	__s32 fd;
	__u32 role;
	__u32 flags;
	__u32 timeout_ms;
};

#endif /* _UAPI_RDMA_CM_OPTIONS_H */
