/* SPDX-License-Identifier: GPL-2.0 */
/* SDP's port space. */
#ifndef RDMA_CM_SDP_H
#define RDMA_CM_SDP_H

#include <rdma/rdma_cm.h>

/*
 * The port space of the Sockets Direct Protocol, for kernel consumers with IP
 * addresses. It differs from RDMA_PS_TCP in these points:
 *
 * - A request's private data is a whole Hello, of up to 92 bytes. The IP version,
 *   both addresses and the source port are written into it and read from it.
 * - A reply is always a CONNECT_RESPONSE, even if the id has a QP. The consumer
 *   checks the HelloAck, and calls rdma_reject() or rdma_accept() without parameters.
 * - A listener does not listen on iWARP, where connections come by rdma_handoff().
 * - bind has TCP's errnos, and its rule for privileged ports.
 */
#define RDMA_PS_SDP ((enum rdma_ucm_port_space)0x0001)

#endif /* RDMA_CM_SDP_H */
