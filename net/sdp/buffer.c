// SPDX-License-Identifier: GPL-2.0
/* Buffers of two sizes. A busy socket keeps those that it has finished with, as spares. */
#include <linux/moduleparam.h>
#include <linux/sched/mm.h>

#include "sock.h"

#define SHARE_OF_RAM	8

static unsigned long memory_limit_kb;
module_param(memory_limit_kb, ulong, 0644);
MODULE_PARM_DESC(memory_limit_kb, "for the buffers of all sockets; default: an eighth of RAM");

static atomic_long_t memory_kb;

void __init sdp_memory_init(void)
{
	if (!memory_limit_kb)
		memory_limit_kb = totalram_pages() / SHARE_OF_RAM * (PAGE_SIZE / SZ_1K);
}

/* Then a queue may grow only if it is empty: each socket goes on, and none hoards. */
bool sdp_memory_is_short(void)
{
	return atomic_long_read(&memory_kb) > READ_ONCE(memory_limit_kb) / 2;
}

/* Then no connection is made, and no closed socket keeps unsent data. */
bool sdp_memory_is_spent(void)
{
	return atomic_long_read(&memory_kb) > READ_ONCE(memory_limit_kb);
}

static struct list_head *spares_of(struct sdp_sock *ssk, u32 size)
{
	return &ssk->spares[size > SDP_SMALL_BUFFER];
}

static struct sdp_buffer *allocate(u32 size)
{
	struct sdp_buffer *buffer = kmalloc(sizeof(*buffer), GFP_KERNEL_ACCOUNT);
	struct page *page;

	if (!buffer)
		return NULL;
	page = alloc_pages(GFP_KERNEL_ACCOUNT | __GFP_COMP | __GFP_NOWARN, get_order(size));
	if (!page) {
		kfree(buffer);
		return NULL;
	}
	buffer->data = page_address(page);
	buffer->size = size;
	atomic_long_add(size / SZ_1K, &memory_kb);
	return buffer;
}

static void release(struct sdp_buffer *buffer)
{
	atomic_long_sub(buffer->size / SZ_1K, &memory_kb);
	free_pages((unsigned long)buffer->data, get_order(buffer->size));
	kfree(buffer);
}

struct sdp_buffer *sdp_buffer_get(struct sdp_sock *ssk, u32 size)
{
	struct sdp_buffer *buffer;
	struct mem_cgroup *old;

	buffer = list_first_entry_or_null(spares_of(ssk, size), struct sdp_buffer, link);
	if (buffer) {
		list_del(&buffer->link);
		ssk->spare_memory -= size;
	} else {
		old = set_active_memcg(ssk->memcg);
		buffer = allocate(size);
		set_active_memcg(old);
		if (!buffer)
			return NULL;
	}
	buffer->start = 0;
	buffer->sent = 0;
	buffer->end = 0;
	return buffer;
}

/* @buffer is on no list. */
void sdp_buffer_put(struct sdp_sock *ssk, struct sdp_buffer *buffer)
{
	if (!ssk->link || sdp_memory_is_short() ||
	    ssk->spare_memory + buffer->size > READ_ONCE(ssk->inet.sk.sk_sndbuf)) {
		release(buffer);
		return;
	}
	list_add(&buffer->link, spares_of(ssk, buffer->size));
	ssk->spare_memory += buffer->size;
	sdp_note_activity(ssk);
}

void sdp_buffers_free(struct list_head *buffers)
{
	struct sdp_buffer *buffer, *next;

	list_for_each_entry_safe(buffer, next, buffers, link)
		release(buffer);
	INIT_LIST_HEAD(buffers);
}

void sdp_spares_free(struct sdp_sock *ssk)
{
	sdp_buffers_free(&ssk->spares[0]);
	sdp_buffers_free(&ssk->spares[1]);
	ssk->spare_memory = 0;
}
