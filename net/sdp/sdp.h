/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions of the SDP module, by file. A file that has a type of its own declares its
 * functions beside that type: see address.h, cm.h, credit.h, link.h, message.h, namespace.h,
 * quota.h, resources.h and state.h. What only iWARP needs is in iwarp/iwarp.h, and hybrid sockets
 * are in hybrid/hybrid.h.
 */
#ifndef SDP_SDP_H
#define SDP_SDP_H

#include <rdma/ib_verbs.h>

#include "sock.h"

/* address.c */
int sdp_bind(struct socket *sock, struct cm_sockaddr *address, int len);

/* buffer.c */
struct sdp_buffer *sdp_buffer_get(struct sdp_sock *ssk, u32 size, bool essential);
void sdp_buffer_put(struct sdp_sock *ssk, struct sdp_buffer *buffer);
void sdp_buffers_free(struct sdp_sock *ssk, struct list_head *buffers);
void sdp_buffer_cache_drain(struct sdp_sock *ssk);

/* calls.c */
int sdp_set_rcvlowat(struct sock *sk, int value);
__poll_t sdp_poll_events(struct sdp_sock *ssk);
__poll_t sdp_poll(struct file *file, struct socket *sock, poll_table *wait);
int sdp_ioctl(struct socket *sock, unsigned int command, unsigned long argument);
int sdp_shutdown(struct socket *sock, int how);
void sdp_close(struct sock *sk, long linger);

/* connect.c */
int sdp_connect_to_target(struct sdp_sock *ssk);
int sdp_connect_start(struct sdp_sock *ssk, struct sockaddr *address, int len);
int sdp_connect(struct socket *sock, struct cm_sockaddr *address, int len, int flags);
void sdp_reconnect(struct sdp_sock *ssk);
void sdp_handle_cm_events(struct sdp_sock *ssk);

/* delivery.c */
void sdp_delivery_track_tcp(struct sdp_sock *ssk, struct ib_device *device);
void sdp_delivery_untrack_tcp(struct sdp_sock *ssk);
void sdp_delivery_update(struct sdp_sock *ssk, u32 len);
void sdp_arm_tcp_ack_timer(struct sdp_sock *ssk);
bool sdp_link_is_acked(struct sdp_link *link);
bool sdp_is_delivered(struct sdp_sock *ssk);
void sdp_state_timer_expired(struct sdp_sock *ssk);
void sdp_restart_state_timer(struct sdp_sock *ssk);
bool sdp_orphan_may_close_early(struct sdp_sock *ssk);
void sdp_arm_user_timer(struct sdp_sock *ssk);
void sdp_user_timer_expired(struct sdp_sock *ssk);

/* diag.c */
void sdp_get_info(struct sdp_sock *ssk, struct sdp_info *info);
int sdp_diag_init(void);
void sdp_diag_exit(void);

/* firewall.c */
int sdp_firewall_run_connect_hook(struct sdp_sock *ssk, struct sockaddr *address, int len);
int sdp_firewall_check_connect(struct sdp_sock *ssk);
struct sdp_sock *sdp_firewall_check_request(struct sdp_sock *ssk, union sdp_address *local,
					    const union sdp_address *peer,
					    const struct rdma_dev_addr *arrival,
					    enum cm_reason *reason);

/* input.c */
void sdp_input(struct sdp_link *link, struct sdp_buffer *buffer, const struct ib_wc *wc);

/* listen.c */
int sdp_listen(struct socket *sock, int backlog);
int sdp_accept(struct socket *sock, struct socket *new, int flags);
bool sdp_listener_has_room(struct sdp_sock *ssk);
struct sdp_sock *sdp_listener_create_child(struct sdp_sock *ssk, const union sdp_address *local,
					   const union sdp_address *peer,
					   const struct sdp_hello *hello);
void sdp_listener_process(struct sdp_sock *ssk);
void sdp_listener_abort_children(struct sdp_sock *ssk);
void sdp_child_ready(struct sdp_sock *child);
void sdp_child_failed(struct sdp_sock *child);

/* output.c */
u32 sdp_output_header(struct sdp_link *link, struct sdp_message *message, struct ib_send_wr *wr);
void sdp_output_control(struct sdp_link *link, struct sdp_message *message);
void sdp_output_hello_ack(struct sdp_link *link);
void sdp_output(struct sdp_link *link);

/* port.c */
bool sdp_port_is_used_by_tcp(struct sdp_sock *ssk);
bool sdp_port_allows_tcp_listener(struct sdp_sock *ssk);
int sdp_port_reserve(struct sdp_sock *ssk, bool listening);
void sdp_port_unreserve(struct sdp_cm *cm);

/* progress.c */
extern struct workqueue_struct *sdp_wq;

void sdp_progress_init(struct sdp_sock *ssk);
void sdp_queue_work(struct sdp_sock *ssk);
void sdp_request_progress(struct sdp_sock *ssk);
void sdp_progress(struct sdp_sock *ssk);
void sdp_call_begin(struct sdp_sock *ssk);
void sdp_call_stop_polling(struct sdp_sock *ssk);
void sdp_call_end(struct sdp_sock *ssk);
void sdp_sleep(struct sdp_sock *ssk, unsigned int task_state, long *timeout);
int sdp_wait(struct sdp_sock *ssk, long *timeout);
void sdp_wake_callers(struct sdp_sock *ssk);

/* recvmsg.c */
void sdp_rx_queue_add(struct sdp_sock *ssk, struct sdp_buffer *buffer);
void sdp_rx_announce_urgent(struct sdp_sock *ssk);
void sdp_rx_mark_urgent(struct sdp_sock *ssk, u8 byte, u32 ahead);
void sdp_rx_update_pressure(struct sdp_sock *ssk);
void sdp_rx_queue_publish(struct sdp_sock *ssk);
void sdp_rx_queue_purge(struct sdp_sock *ssk);
bool sdp_rx_queue_is_readable(struct sdp_sock *ssk);
bool sdp_rx_at_urgent_mark(struct sdp_sock *ssk);
u32 sdp_rx_queue_inq(struct sdp_sock *ssk);
int sdp_recvmsg(struct socket *sock, struct msghdr *msg, size_t len, int flags);

/* resize.c */
u32 sdp_resize_choose_size(struct sdp_sock *ssk, u32 wanted);
enum cm_reason sdp_rx_ch_rcv_buf(struct sdp_link *link, const struct sdp_message *message);
enum cm_reason sdp_rx_ch_rcv_buf_ack(struct sdp_link *link, const struct sdp_message *message);
bool sdp_resize_output(struct sdp_link *link);

/* sendmsg.c */
void sdp_tx_queue_complete(struct sdp_sock *ssk, u32 len);
void sdp_tx_queue_purge(struct sdp_sock *ssk, struct list_head *to);
bool sdp_stream_memory_free(const struct sock *sk, int wake);
void sdp_write_space(struct sock *sk);
int sdp_sendmsg(struct socket *sock, struct msghdr *msg, size_t len);

/* sock.c */
int sdp_sock_init(struct sock *sk);
void sdp_sock_destroy(struct sock *sk);
struct sdp_sock *sdp_sock_clone(struct sdp_sock *listener);
bool sdp_step(struct sdp_sock *ssk, enum sdp_input input, int error);
void sdp_reset_to_idle(struct sdp_sock *ssk);
void sdp_orphan(struct sdp_sock *ssk);
void sdp_unlock_and_reap(struct sdp_sock *ssk);

/* sockopt.c */
bool sdp_option_is_refused(int level, int name);
struct socket *sdp_option_store(struct sdp_sock *ssk);
void sdp_options_apply(struct sdp_sock *ssk, const struct sdp_options *options);

/* Is the option one that only the protocol which has the connection can answer? */
static inline bool sdp_option_describes_stream(int level, int name)
{
	return level == SOL_TCP && (name == TCP_INFO || name == TCP_MAXSEG);
}

int sdp_setsockopt(struct socket *sock, int level, int name, sockptr_t value, unsigned int len);
int sdp_getsockopt(struct socket *sock, int level, int name, char __user *value, int __user *len);

/* timer.c */
void sdp_timers_init(struct sdp_sock *ssk);
void sdp_timers_run(struct sdp_sock *ssk);
void sdp_timer_set(struct sdp_sock *ssk, enum sdp_timer timer, unsigned long delay);
void sdp_timer_clear(struct sdp_sock *ssk, enum sdp_timer timer);
void sdp_arm_state_timer(struct sdp_sock *ssk);
void sdp_arm_idle_timer(struct sdp_sock *ssk);
unsigned int sdp_connect_timeout_ms(const struct sdp_sock *ssk);
void sdp_keepalive(struct sock *sk, int on);

/* zcopy_sink.c */
enum cm_reason sdp_rx_src_avail(struct sdp_link *link, const struct sdp_message *message);
enum cm_reason sdp_rx_mode_change(struct sdp_link *link, const struct sdp_message *message);
void sdp_rx_src_avail_cancel(struct sdp_link *link, const struct sdp_message *message);
void sdp_sink_post_read(struct sdp_link *link);
void sdp_sink_read_done(struct ib_cq *cq, struct ib_wc *wc);
bool sdp_sink_output(struct sdp_link *link);
void sdp_sink_stop(struct sdp_link *link);

/* zcopy_source.c */
bool sdp_source_should_zcopy(struct sdp_sock *ssk, const struct msghdr *msg, long timeout);
size_t sdp_source_send(struct sdp_sock *ssk, struct msghdr *msg, long *timeout, bool *whole);
void sdp_source_advertise(struct sdp_link *link);
bool sdp_source_output(struct sdp_link *link);
enum cm_reason sdp_rx_src_avail_reply(struct sdp_link *link, const struct sdp_message *message);
enum cm_reason sdp_source_remote_invalidate(struct sdp_link *link, u32 key);
void sdp_source_local_inv_done(struct ib_cq *cq, struct ib_wc *wc);
void sdp_source_wake_sender(struct sdp_link *link);
void sdp_source_free(struct sdp_link *link);

#endif /* SDP_SDP_H */
