// SPDX-License-Identifier: GPL-2.0
/*
 * Builds the kernel's siw_cm.c, with some of its names redefined to call our wrappers. The .c files
 * that are included at the end need its static functions, so they are not compiled separately.
 */
#include <linux/inet.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <net/tcp.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/iw_cm_handoff.h>
#include <trace/events/sock.h>

#include "siw_guard.h"

/* Rename these functions: the rest of siw then calls our wrappers, which call the originals. */
static int siw_orig_cm_init(void);
static void siw_orig_cm_exit(void);
static void siw_orig_qp_cm_drop(struct siw_qp *qp, int schedule);
#define siw_cm_init siw_orig_cm_init
#define siw_cm_exit siw_orig_cm_exit
#define siw_qp_cm_drop siw_orig_qp_cm_drop

/*
 * A function-like macro renames the definition and the calls, but not a use of the name as a
 * pointer. So the callbacks that siw installs are our wrappers.
 */
static void siw_cm_llp_state_change(struct sock *sk);
static void siw_cm_llp_error_report(struct sock *sk);
static void siw_cm_llp_data_ready(struct sock *sk);
static void siw_rtr_data_ready(struct sock *sk);
static void siw_cm_work_handler(struct work_struct *item);
#define siw_cm_llp_state_change(sk) siw_orig_state_change(sk)
#define siw_cm_llp_error_report(sk) siw_orig_error_report(sk)
#define siw_cm_llp_data_ready(sk) siw_orig_cm_data_ready(sk)
#define siw_rtr_data_ready(sk) siw_orig_rtr_data_ready(sk)
#define siw_cm_work_handler(item) siw_orig_work_handler(item)

/*
 * Redirect functions that siw_cm.c calls. The last three macros also pass on a local variable
 * of their call sites there.
 */
static void siw_qp_data_ready_bh(struct sock *sk);
static void siw_qp_write_space_bh(struct sock *sk);
static int siw_accept_if_open(struct socket *listener, struct socket **sock, int flags);
static int siw_send_mpa_frame(struct socket *sock, struct msghdr *msg, struct kvec *iov,
			      size_t count, size_t len);
static void siw_close_qp(struct siw_cep *cep, struct siw_qp *qp);
static bool siw_mpa_request_is_readable(struct socket *sock, const atomic_t *rmem_alloc);
static int siw_create_socket(struct iw_cm_id *id, int family, int type, int protocol,
			     struct socket **sock);
#define siw_qp_llp_data_ready siw_qp_data_ready_bh
#define siw_qp_llp_write_space siw_qp_write_space_bh
#define kernel_accept siw_accept_if_open
#define kernel_sendmsg siw_send_mpa_frame
#define siw_qp_llp_close(qp) siw_close_qp(cep, qp)
#define atomic_read(rmem_alloc) siw_mpa_request_is_readable(new_s, rmem_alloc)
#define sock_create(...) siw_create_socket(id, __VA_ARGS__)

/* After a reset in the middle of a Reply, siw reports the whole buffer for its private data. */
#pragma push_macro("kmalloc")
#undef kmalloc
#define kmalloc(size, flags) kcalloc(1, size, flags)

#include "siw_cm.c"

#undef siw_cm_init
#undef siw_cm_exit
#undef siw_qp_cm_drop
#undef siw_cm_llp_state_change
#undef siw_cm_llp_error_report
#undef siw_cm_llp_data_ready
#undef siw_rtr_data_ready
#undef siw_cm_work_handler
#undef siw_qp_llp_data_ready
#undef siw_qp_llp_write_space
#undef kernel_accept
#undef kernel_sendmsg
#undef siw_qp_llp_close
#undef atomic_read
#undef sock_create
#undef kmalloc
#pragma pop_macro("kmalloc")

#include "siw_callbacks.c"
#include "siw_listen.c"
#include "siw_connect.c"
#include "siw_cm_work.c"
#include "siw_handoff.c"
