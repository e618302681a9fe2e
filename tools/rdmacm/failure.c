// SPDX-License-Identifier: GPL-2.0
/* Parse and print the kernel's record of a failure. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "failure.h"

#define NS_PER_S	1000000000

struct failures {
	struct failure *all;
	size_t count;
};

void read_failure(const struct reply *reply, struct failure *failure)
{
	*failure = (struct failure) {
		.time_ns = reply_u64_or_0(reply, RDMA_CM_A_TIME),
		.count = reply_u64_or_0(reply, RDMA_CM_A_COUNT),
		.silence_ns = reply_u32_or_0(reply, RDMA_CM_A_SILENCE) * 1000000ULL,
		.unused_vrf = reply_u32_or_0(reply, RDMA_CM_A_UNUSED_VRF),
		.step = reply_u32_or_0(reply, RDMA_CM_A_STEP),
		.error = reply_u32_or_0(reply, RDMA_CM_A_ERROR),
		.reject_code = reply_u32_or_0(reply, RDMA_CM_A_REJECT_CODE),
		.remote = reply->attrs[RDMA_CM_A_REMOTE],
		.answered_meanwhile = reply->attrs[RDMA_CM_A_ANSWERED_MEANWHILE],
		.reject_has_data = reply->attrs[RDMA_CM_A_REJECT_HAS_DATA],
	};
	failure->reject_info_size = reply_bytes(reply, RDMA_CM_A_REJECT_INFO, failure->reject_info,
						sizeof(failure->reject_info));
	reply_name(reply, RDMA_CM_A_REASON, failure->reason, sizeof(failure->reason));
	read_id_info(reply, &failure->id_info);
}

static void collect_failure(const struct reply *reply, void *context)
{
	struct failures *list = context;

	list->all = check_alloc(reallocarray(list->all, list->count + 1, sizeof(*list->all)));
	read_failure(reply, &list->all[list->count++]);
}

static int compare_by_time(const void *first, const void *second)
{
	const struct failure *a = first, *b = second;

	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

struct failure *fetch_journal(uint8_t command, size_t *count)
{
	struct failures list = {};

	request_dump(command, collect_failure, &list);
	if (list.count)
		qsort(list.all, list.count, sizeof(*list.all), compare_by_time);
	*count = list.count;
	return list.all;
}

/* Past failures are shown with their date, and live events with microseconds instead. */
void show_time(uint64_t ns, bool with_date)
{
	time_t seconds = ns / NS_PER_S;
	char text[40];
	size_t length;

	if (output_is_json()) {
		output_number("time_us", NULL, ns / 1000);
		return;
	}
	length = strftime(text, sizeof(text), with_date ? "%FT%T" : "%T", localtime(&seconds));
	if (!with_date)
		snprintf(text + length, sizeof(text) - length, ".%06u",
			 (unsigned int)(ns % NS_PER_S / 1000));
	output_string("time", NULL, text);
}

static void show_reject(const struct failure *failure)
{
	char hex[2 * sizeof(failure->reject_info) + 1];
	size_t i;

	if (failure->reject_code)
		output_number("reject_code", "reject", failure->reject_code);
	for (i = 0; i < failure->reject_info_size; i++)
		sprintf(hex + 2 * i, "%02x", failure->reject_info[i]);
	if (failure->reject_info_size)
		output_string("reject_info", "info", hex);
}

/* Add the failure's fields to the record that the caller has begun. */
void show_failure(const struct failure *failure)
{
	static const char * const steps[] = {
		[RDMA_CM_STEP_NONE] = "none",
		[RDMA_CM_STEP_BIND] = "bind",
		[RDMA_CM_STEP_LISTEN] = "listen",
		[RDMA_CM_STEP_ADDRESS] = "address",
		[RDMA_CM_STEP_ROUTE] = "route",
		[RDMA_CM_STEP_CONNECT] = "connect",
		[RDMA_CM_STEP_ACCEPT] = "accept",
		[RDMA_CM_STEP_CONNECTED] = "connected",
		[RDMA_CM_STEP_MULTICAST] = "multicast",
	};

	output_string("reason", NULL, failure->reason);
	output_string("origin", "origin", failure->remote ? "remote" : "local");
	output_string("step", "step", name_of(steps, ARRAY_SIZE(steps), failure->step));
	if (failure->error && strerrorname_np(failure->error))
		output_string("error", "error", strerrorname_np(failure->error));
	show_reject(failure);
	show_endpoints(&failure->id_info);
	show_device_info(&failure->id_info);
	if (failure->id_info.retries)
		output_number("retries", "retries", failure->id_info.retries);
	show_owner(&failure->id_info);
	if (failure->count > 1 || (failure->count && output_is_json()))
		output_number("count", "times", failure->count);
	output_sentence("sentence", explain_failure(failure));
}

void show_past_failure(const struct failure *failure)
{
	output_record();
	show_time(failure->time_ns, true);
	show_failure(failure);
}
