/* SPDX-License-Identifier: GPL-2.0 */
/* Every reason that rdmacm explains. The includer defines CM_REASON(). */
#include <rdma/cm_reason_list.h>

/* "ping" and "check" find these themselves. The kernel does not see them. */
CM_REASON(LIBRARY_FAILED),
CM_REASON(DATA_LOST),
CM_REASON(LARGE_PACKETS_LOST),
CM_REASON(TRANSFER_FAILED),
