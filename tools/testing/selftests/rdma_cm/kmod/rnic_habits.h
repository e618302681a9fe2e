/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The habits of real iWARP drivers: the ways in which their calls and events differ.
 * rnic_habits gives them to any iWARP device, either the scripted one or siw, which also
 * carries data. They were read in the drivers of Linux 6.12.
 */
#ifndef RNIC_HABITS_H
#define RNIC_HABITS_H

#include <rdma/ib_verbs.h>

/* What own_tcp does to a port number, in both directions. */
#define OWN_TCP_PORT_BIT	0x8000
/* The depths of a request under fixed_depths. */
#define FIXED_DEPTH		128

/**
 * struct rnic_habits - each is a parameter of the module, and constant once that is loaded
 * @own_tcp: it takes the mapped addresses, and its ports are not those of the host's TCP.
 *	Those that it really uses differ in OWN_TCP_PORT_BIT.
 * @port_mapped: IW_F_NO_PORT_MAP is not set
 * @no_ifname: iw_ifname is empty
 * @ipv4_only: a listen or connect over IPv6 fails with -EAFNOSUPPORT
 * @no_scope: a request's link-local addresses have no scope
 * @no_reply_addresses: a reply has none
 * @no_request_ord: a request has only its ird
 * @fixed_depths: a request has the device's limits, and no other event has depths
 * @empty_data_pointer: an event without private data has a pointer all the same
 * @rewrites_depths: an accept changes its caller's parameters
 * @closed_port_status: unless 0, a connect to a closed port succeeds, and its reply has this
 * @reject_status: unless 0, the status of a reply that rejects
 * @timeout_status: unless 0, the status when no reply has come
 * @abort_status: that of CLOSE once the QP has been moved to the error state
 * @reset_in_disconnect: a reset shows in the status of a DISCONNECT; CLOSE always has 0
 * @disconnect_twice: each DISCONNECT comes again
 * @disconnect_after_close: DISCONNECT is overtaken by CLOSE
 * @accept_fails_late: if the client has gone, an accept succeeds. ESTABLISHED and CLOSE
 *	follow, both with an error.
 * @late_close: DISCONNECT and CLOSE come from a worker, never inside modify_qp
 * @late_events: so does every event of a connection, and only after the call
 * @bh_disabled: events are raised with bottom halves off
 * @ignores_refusal: it cannot clean up after a request that the handler refuses, so
 *	that is a warning
 * @keeps_id: it holds an id for a while after the last event
 */
struct rnic_habits {
	bool own_tcp;
	bool port_mapped;
	bool no_ifname;
	bool ipv4_only;
	bool no_scope;
	bool no_reply_addresses;
	bool no_request_ord;
	bool fixed_depths;
	bool empty_data_pointer;
	bool rewrites_depths;
	int closed_port_status;
	int reject_status;
	int timeout_status;
	int abort_status;
	bool reset_in_disconnect;
	bool disconnect_twice;
	bool disconnect_after_close;
	bool accept_fails_late;
	bool late_close;
	bool late_events;
	bool bh_disabled;
	bool ignores_refusal;
	bool keeps_id;
};

extern struct rnic_habits rnic_habits;

/* For one device, which has no ids yet. It has the habits until the module is unloaded. */
int rnic_habits_attach(struct ib_device *ibdev);

#endif /* RNIC_HABITS_H */
