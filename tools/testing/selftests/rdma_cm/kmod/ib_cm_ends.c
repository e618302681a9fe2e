// SPDX-License-Identifier: GPL-2.0
/* Queue pairs and ib_cm ids on hcasim's HCAs, for ib_cm_path_cases.c; see ib_cm_ends.h. */
#include <linux/delay.h>
#include <linux/fs.h>
#include <compat/kernel.h>
#include <rdma/ib_cache.h>

#include "ib_cm_ends.h"

#define WINDOW		8
#define MESSAGES	64
#define MESSAGE_SIZE	8192
#define MESSAGE_WORDS	(MESSAGE_SIZE / sizeof(u32))

struct end ends[3];
char failure[256];

static struct ib_device *hcas[ARRAY_SIZE(ends)];
static struct ib_client ends_client;
static struct ib_sa_client sa_client;
static DECLARE_WAIT_QUEUE_HEAD(waiters);

bool paths_check(const char *file, int line, const char *what, long got, long want)
{
	if (!*failure && got != want)
		snprintf(failure, sizeof(failure), "%s:%d: %s is %ld, not %ld\n", kbasename(file),
			 line, what, got, want);
	return !*failure;
}

static int paths_handler(struct ib_cm_id *id, const struct ib_cm_event *event)
{
	const struct ib_cm_req_event_param *req = &event->param.req_rcvd;
	struct end *end = id->context;
	struct saved_event *saved;

	if (end->posted == MAX_EVENTS || event->event == IB_CM_TIMEWAIT_EXIT)
		return 0;
	if (event->event == IB_CM_REQ_RECEIVED && end->id)
		return -EBUSY;
	saved = &end->events[end->posted];
	saved->event = *event;
	if (event->event == IB_CM_REQ_RECEIVED) {
		end->id = id;
		saved->primary = *req->primary_path;
		if (req->alternate_path)
			saved->alternate = *req->alternate_path;
	} else if (event->event == IB_CM_LAP_RECEIVED) {
		saved->alternate = *event->param.lap_rcvd.alternate_path;
	}
	/* Pairs with paths_has_event(). */
	smp_store_release(&end->posted, end->posted + 1);
	wake_up(&waiters);
	return 0;
}

static bool paths_has_event(struct end *end)
{
	/* Pairs with paths_handler(). */
	return smp_load_acquire(&end->posted) > end->read;
}

struct saved_event *paths_expect(const char *file, int line, struct end *end,
				 enum ib_cm_event_type type)
{
	static struct saved_event none;

	if (*failure ||
	    !paths_check(file, line, "an event came",
			 !!wait_event_timeout(waiters, paths_has_event(end), TIMEOUT_JIFFIES),
			 true) ||
	    !paths_check(file, line, "the event", end->events[end->read].event.event, type))
		return &none;
	return &end->events[end->read++];
}

void paths_expect_quiet(struct end *end)
{
	msleep(QUIET_MS);
	CHECK(!paths_has_event(end));
}

static void paths_qp_event(struct ib_event *event, void *context)
{
	struct end *end = context;

	if (event->event == IB_EVENT_PATH_MIG && end->id && !ib_cm_notify(end->id, event->event))
		atomic_inc(&end->migrations);
}

static void *paths_checked(void *object)
{
	return CHECK_EQ(PTR_ERR_OR_ZERO(object), 0) ? object : NULL;
}

static void paths_end_open(struct end *end, struct ib_device *ibdev)
{
	struct ib_cq_init_attr cq_attr = { .cqe = 2 * WINDOW };
	struct ib_qp_init_attr qp_attr = {
		.event_handler = paths_qp_event,
		.qp_context = end,
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_ALL_WR,
		.cap = { WINDOW, WINDOW, 1, 1 },
	};

	if (!CHECK(ibdev))
		return;
	end->ibdev = ibdev;
	end->buffer = kmalloc_array(WINDOW, MESSAGE_SIZE, GFP_KERNEL);
	if (!CHECK(end->buffer))
		return;
	end->dma = ib_dma_map_single(ibdev, end->buffer, WINDOW * MESSAGE_SIZE, DMA_BIDIRECTIONAL);
	end->pd = paths_checked(ib_alloc_pd(ibdev, 0));
	if (end->pd)
		end->cq = paths_checked(ib_create_cq(ibdev, NULL, NULL, NULL, &cq_attr));
	qp_attr.send_cq = end->cq;
	qp_attr.recv_cq = end->cq;
	if (end->cq)
		end->qp = paths_checked(ib_create_qp(end->pd, &qp_attr));
}

/* The first end is the one that connects. */
void paths_ends_open(void)
{
	size_t i;

	memset(ends, 0, sizeof(ends));
	*failure = 0;
	for (i = 0; i < ARRAY_SIZE(ends) && !*failure; i++)
		paths_end_open(&ends[i], hcas[i]);
	if (!*failure)
		ends->id = paths_checked(ib_create_cm_id(ends->ibdev, paths_handler, ends));
}

void paths_ends_close(void)
{
	struct end *end;

	for (end = ends; end < ends + ARRAY_SIZE(ends); end++) {
		if (end->qp)
			ib_destroy_qp(end->qp);
		if (end->listener)
			ib_destroy_cm_id(end->listener);
		if (end->id)
			ib_destroy_cm_id(end->id);
		if (end->cq)
			ib_destroy_cq(end->cq);
		if (end->pd)
			ib_dealloc_pd(end->pd);
		if (end->buffer)
			ib_dma_unmap_single(end->ibdev, end->dma, WINDOW * MESSAGE_SIZE,
					    DMA_BIDIRECTIONAL);
		kfree(end->buffer);
	}
}

u16 paths_end_lid(struct end *end, u32 port_num)
{
	struct ib_port_attr attr = {};

	CHECK_EQ(ib_query_port(end->ibdev, port_num, &attr), 0);
	return attr.lid;
}

struct path_answer {
	struct completion done;
	struct sa_path_rec path;
	int status;
};

static void paths_path_found(int status, struct sa_path_rec *paths, cm_path_count_t count,
			     void *context)
{
	struct path_answer *answer = context;

	answer->status = status;
	if (!status)
		answer->path = *paths;
	complete(&answer->done);
}

struct sa_path_rec paths_find_path(struct end *from, u32 from_port, struct end *to, u32 to_port)
{
	struct sa_path_rec wanted = { .numb_path = 1, .pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL) };
	struct path_answer answer = {};
	struct ib_sa_query *query;

	init_completion(&answer.done);
	CHECK_EQ(rdma_query_gid(from->ibdev, from_port, 0, &wanted.sgid), 0);
	CHECK_EQ(rdma_query_gid(to->ibdev, to_port, 0, &wanted.dgid), 0);
	if (*failure ||
	    !CHECK(ib_sa_path_rec_get(&sa_client, from->ibdev, from_port, &wanted,
				      IB_SA_PATH_REC_SGID | IB_SA_PATH_REC_DGID |
				      IB_SA_PATH_REC_PKEY | IB_SA_PATH_REC_NUMB_PATH,
				      5000, GFP_KERNEL, paths_path_found, &answer, &query) >= 0))
		return wanted;
	wait_for_completion(&answer.done);
	CHECK_EQ(answer.status, 0);
	answer.path.packet_life_time = PACKET_LIFE;
	return answer.path;
}

struct ib_cm_req_param paths_request_for(struct end *end, struct sa_path_rec *path)
{
	return (struct ib_cm_req_param) {
		.primary_path = path,
		.service_id = SERVICE_ID,
		.qp_num = end->qp->qp_num,
		.qp_type = IB_QPT_RC,
		.starting_psn = 0x123456,
		.local_cm_response_timeout = 18,
		.remote_cm_response_timeout = 18,
		.max_cm_retries = 7,
		.retry_count = 3,
		.rnr_retry_count = 7,
	};
}

struct ib_cm_rep_param paths_reply_for(struct end *end)
{
	return (struct ib_cm_rep_param) { .qp_num = end->qp->qp_num, .rnr_retry_count = 7 };
}

void paths_end_listen(struct end *end)
{
	end->listener = paths_checked(ib_create_cm_id(end->ibdev, paths_handler, end));
	if (end->listener)
		CHECK_EQ(ib_cm_listen(end->listener, SERVICE_ID), 0);
}

int paths_move_qp(struct end *end, struct ib_cm_id *id, enum ib_qp_state state)
{
	struct ib_qp_attr attr = { .qp_state = state };
	int mask = 0;

	if (!*failure && CHECK_EQ(ib_cm_init_qp_attr(id, &attr, &mask), 0))
		CHECK_EQ(ib_modify_qp(end->qp, &attr, mask), 0);
	return mask;
}

void paths_ready_qp(struct end *end, struct ib_cm_id *id)
{
	enum ib_qp_state state;

	for (state = IB_QPS_INIT; state <= IB_QPS_RTS; state++)
		paths_move_qp(end, id, state);
}

struct ib_qp_attr paths_query_qp(struct end *end)
{
	struct ib_qp_init_attr init;
	struct ib_qp_attr attr = {};

	CHECK_EQ(ib_query_qp(end->qp, &attr, ~0, &init), 0);
	return attr;
}

static u32 *paths_slot_of(struct end *end, unsigned int message, struct ib_sge *sge)
{
	size_t slot = message % WINDOW;

	*sge = (struct ib_sge) {
		end->dma + slot * MESSAGE_SIZE, MESSAGE_SIZE, end->pd->local_dma_lkey
	};
	return end->buffer + slot * MESSAGE_WORDS;
}

static void paths_post_message(struct end *from, struct end *to, unsigned int message)
{
	struct ib_sge out, in;
	struct ib_send_wr send = { .sg_list = &out, .num_sge = 1, .opcode = IB_WR_SEND };
	struct ib_recv_wr recv = { .sg_list = &in, .num_sge = 1 };
	u32 *words = paths_slot_of(from, message, &out);
	size_t i;

	for (i = 0; i < MESSAGE_WORDS; i++)
		words[i] = message * MESSAGE_WORDS + i;
	memset(paths_slot_of(to, message, &in), 0xff, MESSAGE_SIZE);
	CHECK_EQ(ib_post_recv(to->qp, &recv, NULL), 0);
	CHECK_EQ(ib_post_send(from->qp, &send, NULL), 0);
}

static void paths_await_completion(struct end *end)
{
	unsigned long deadline = jiffies + 2 * TIMEOUT_JIFFIES;
	struct ib_wc wc = {};

	while (ib_poll_cq(end->cq, 1, &wc) != 1 && CHECK(time_before(jiffies, deadline)))
		usleep_range(500, 1000);
	CHECK_EQ(wc.status, IB_WC_SUCCESS);
}

static void paths_take_message(struct end *from, struct end *to, unsigned int message)
{
	struct ib_sge unused;
	u32 *words = paths_slot_of(to, message, &unused);
	size_t i;

	paths_await_completion(to);
	paths_await_completion(from);
	for (i = 0; i < MESSAGE_WORDS && CHECK_EQ(words[i], message * MESSAGE_WORDS + i); i++)
		;
}

void paths_stream(struct end *from, struct end *to, void (*halfway)(void))
{
	unsigned int message;

	for (message = 0; message < MESSAGES + WINDOW && !*failure; message++) {
		if (message >= WINDOW)
			paths_take_message(from, to, message - WINDOW);
		if (message < MESSAGES)
			paths_post_message(from, to, message);
		if (message == MESSAGES / 2 && halfway)
			halfway();
	}
}

static struct file *paths_open_setting(const char *name, int flags)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/kernel/config/hcasim/%s", name);
	return *failure ? NULL : paths_checked(filp_open(path, flags, 0));
}

void paths_write_setting(const char *name, const char *text)
{
	struct file *file = paths_open_setting(name, O_WRONLY);
	loff_t pos = 0;

	if (!file)
		return;
	CHECK_EQ(kernel_write(file, text, strlen(text), &pos), strlen(text));
	filp_close(file, NULL);
}

int paths_read_setting(const char *name)
{
	struct file *file = paths_open_setting(name, O_RDONLY);
	char text[16] = "";
	int number = -1;
	loff_t pos = 0;

	if (!file)
		return -1;
	CHECK(kernel_read(file, text, sizeof(text) - 1, &pos) > 0);
	CHECK_EQ(kstrtoint(text, 10, &number), 0);
	filp_close(file, NULL);
	return number;
}

static int paths_add_device(struct ib_device *ibdev)
{
	unsigned int index;

	if (strncmp(ibdev->name, "hca", 3) || kstrtouint(ibdev->name + 3, 10, &index) ||
	    index >= ARRAY_SIZE(hcas))
		return -EOPNOTSUPP;
	hcas[index] = ibdev;
	ib_set_client_data(ibdev, &ends_client, &hcas[index]);
	return 0;
}

/* No test removes a device while a case runs. */
static void paths_remove_device(struct ib_device *ibdev, void *place)
{
	*(struct ib_device **)place = NULL;
}

static struct ib_client ends_client = {
	.name = KBUILD_MODNAME,
	.add = paths_add_device,
	.remove = paths_remove_device,
};

int paths_ends_init(void)
{
	ib_sa_register_client(&sa_client);
	return ib_register_client(&ends_client);
}

void paths_ends_exit(void)
{
	ib_unregister_client(&ends_client);
	ib_sa_unregister_client(&sa_client);
}
