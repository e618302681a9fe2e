// SPDX-License-Identifier: GPL-2.0
/*
 * Allocation of data buffers, which come in three sizes. A busy socket caches the small and large
 * ones that it has finished with, until its idle timer frees them.
 */
#include <linux/sched/mm.h>

#include "sdp.h"

static struct list_head *sdp_buffer_cache_list(struct sdp_sock *ssk, u32 size)
{
	return &ssk->buffer_cache[size > SDP_SMALL_BUFFER];
}

static void *sdp_buffer_alloc_data(u32 size, gfp_t gfp)
{
	if (size < PAGE_SIZE)
		return kmalloc(size, gfp);
	return (void *)__get_free_pages(gfp | __GFP_COMP, get_order(size));
}

static struct sdp_buffer *sdp_buffer_alloc(struct sdp_sock *ssk, u32 size, gfp_t gfp)
{
	struct mem_cgroup *old = set_active_memcg(ssk->memcg);
	struct sdp_buffer *buffer = kmalloc(sizeof(*buffer), gfp);
	void *data = buffer ? sdp_buffer_alloc_data(size, gfp) : NULL;

	set_active_memcg(old);
	if (!data) {
		kfree(buffer);
		sdp_memory_note_failure(&ssk->quota);
		return NULL;
	}
	buffer->data = data;
	buffer->size = size;
	sdp_memory_charge(&ssk->quota, sdp_buffer_truesize(size));
	return buffer;
}

static void sdp_buffer_free(struct sdp_sock *ssk, struct sdp_buffer *buffer)
{
	sdp_memory_charge(&ssk->quota, -(long)sdp_buffer_truesize(buffer->size));
	if (buffer->size < PAGE_SIZE)
		kfree(buffer->data);
	else
		free_pages((unsigned long)buffer->data, get_order(buffer->size));
	kfree(buffer);
}

/*
 * Get an empty buffer, or NULL. A buffer is @essential if the stream cannot make progress without
 * it. Such a buffer may exceed the memory cgroup's limit, as TCP's first segment does, because the
 * memory may be held by sockets that the application will read only after this one.
 */
struct sdp_buffer *sdp_buffer_get(struct sdp_sock *ssk, u32 size, bool essential)
{
	struct list_head *cache = sdp_buffer_cache_list(ssk, size);
	struct sdp_buffer *buffer;

	if (size != SDP_TINY_BUFFER && !list_empty(cache)) {
		buffer = list_first_entry(cache, struct sdp_buffer, node);
		list_del(&buffer->node);
		ssk->buffer_cache_bytes -= size;
	} else {
		buffer = sdp_buffer_alloc(ssk, size, SDP_GFP);
		if (!buffer && essential)
			buffer = sdp_buffer_alloc(ssk, size, SDP_GFP | __GFP_HIGH);
		if (!buffer)
			return NULL;
	}
	buffer->start = 0;
	buffer->sent = 0;
	buffer->end = 0;
	return buffer;
}

/* Cache or free @buffer, which must not be on any list. */
void sdp_buffer_put(struct sdp_sock *ssk, struct sdp_buffer *buffer)
{
	if (!ssk->link || buffer->size == SDP_TINY_BUFFER ||
	    sdp_memory_under_pressure(&ssk->quota) ||
	    ssk->buffer_cache_bytes + buffer->size > READ_ONCE(ssk->inet.sk.sk_sndbuf)) {
		sdp_buffer_free(ssk, buffer);
		return;
	}
	list_add(&buffer->node, sdp_buffer_cache_list(ssk, buffer->size));
	ssk->buffer_cache_bytes += buffer->size;
	sdp_arm_idle_timer(ssk);
}

void sdp_buffers_free(struct sdp_sock *ssk, struct list_head *buffers)
{
	struct sdp_buffer *buffer, *next;

	list_for_each_entry_safe(buffer, next, buffers, node)
		sdp_buffer_free(ssk, buffer);
	INIT_LIST_HEAD(buffers);
}

void sdp_buffer_cache_drain(struct sdp_sock *ssk)
{
	sdp_buffers_free(ssk, &ssk->buffer_cache[0]);
	sdp_buffers_free(ssk, &ssk->buffer_cache[1]);
	ssk->buffer_cache_bytes = 0;
}
