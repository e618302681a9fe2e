// SPDX-License-Identifier: GPL-2.0
/* Memory regions. The device does no DMA, so its addresses are kernel virtual addresses. */

#include <rdma/ib_umem.h>

#include "verbs.h"

/* The low byte of a key is chosen by the consumer, and the rest is the region's index. */
#define KEY_SHIFT	8

#define WRITING		(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE)

/* A memory region. hcasim_lock guards every field whose comment does not say otherwise. */
struct hcasim_mr {
	struct ib_mr ibmr;
	struct ib_pd *pd;
	struct ib_umem *umem;
	bool valid;
	struct hcasim_registration reg;
	/* NULL if the region is all of memory. */
	u64 *pages;

	/*
	 * The pages for the next fast registration, written by the consumer without a lock.
	 * NULL for other kinds of region.
	 */
	u64 *mapped;
	unsigned int mapped_count;
	unsigned int max_pages;
};

#define to_mr(ptr)	container_of(ptr, struct hcasim_mr, ibmr)

static struct hcasim_mr *hcasim_mr_find(struct ib_pd *pd, u32 key)
{
	struct hcasim_mr *mr = xa_load(&to_hcasim_hca(pd->device)->mrs, key >> KEY_SHIFT);

	lockdep_assert_held(&hcasim_lock);
	return mr && mr->pd == pd ? mr : NULL;
}

static struct hcasim_mr *hcasim_mr_find_range(struct ib_pd *pd, u32 key, u64 address, u32 length,
					      int access)
{
	struct hcasim_mr *mr = hcasim_mr_find(pd, key);

	if (!mr || !mr->valid || mr->reg.key != key || access & ~mr->reg.access)
		return NULL;
	if (mr->pages && (address < mr->reg.iova || length > mr->reg.length ||
			  address - mr->reg.iova > mr->reg.length - length))
		return NULL;
	return mr;
}

/* An access of no bytes needs no key. */
bool hcasim_mr_allows(struct ib_pd *pd, u32 key, u64 address, u32 length, int access)
{
	return !length || hcasim_mr_find_range(pd, key, address, length, access);
}

static void hcasim_mr_memcpy(u64 address, void *buffer, u32 length, int access)
{
	void *memory = (void *)(uintptr_t)address;

	if (access & WRITING)
		memcpy(memory, buffer, length);
	else
		memcpy(buffer, memory, length);
}

bool hcasim_mr_copy(struct ib_pd *pd, u32 key, u64 address, void *buffer, u32 length, int access)
{
	struct hcasim_mr *mr = hcasim_mr_find_range(pd, key, address, length, access);
	u64 offset;
	u32 piece;

	if (!mr || !length)
		return !length;
	if (!mr->pages) {
		hcasim_mr_memcpy(address, buffer, length, access);
		return true;
	}
	offset = address - (mr->reg.iova & PAGE_MASK);
	for (; length; offset += piece, buffer += piece, length -= piece) {
		piece = min_t(u32, length, PAGE_SIZE - offset_in_page(offset));
		address = mr->pages[offset >> PAGE_SHIFT] + offset_in_page(offset);
		hcasim_mr_memcpy(address, buffer, piece, access);
	}
	return true;
}

/* Copy @length bytes at @offset into the memory that @sge lists, or out of it. */
enum ib_wc_status hcasim_sge_copy(struct ib_pd *pd, const struct ib_sge *sge, unsigned int count,
				  u32 offset, void *buffer, u32 length, int access)
{
	u32 piece;

	for (; count && length; count--, sge++) {
		if (offset >= sge->length) {
			offset -= sge->length;
			continue;
		}
		piece = min(length, sge->length - offset);
		if (!hcasim_mr_copy(pd, sge->lkey, sge->addr + offset, buffer, piece, access))
			return IB_WC_LOC_PROT_ERR;
		buffer += piece;
		length -= piece;
		offset = 0;
	}
	return length ? IB_WC_LOC_LEN_ERR : IB_WC_SUCCESS;
}

bool hcasim_mr_register(struct ib_pd *pd, const struct hcasim_registration *reg)
{
	struct hcasim_mr *mr = hcasim_mr_find(pd, reg->key);
	unsigned int count;

	if (!mr || !mr->mapped || mr->valid)
		return false;
	count = READ_ONCE(mr->mapped_count);
	if (reg->length > (u64)count * PAGE_SIZE ||
	    offset_in_page(reg->iova) + reg->length > (u64)count * PAGE_SIZE)
		return false;
	memcpy(mr->pages, mr->mapped, count * sizeof(*mr->pages));
	mr->reg = *reg;
	mr->valid = true;
	return true;
}

bool hcasim_mr_invalidate(struct ib_pd *pd, u32 key)
{
	struct hcasim_mr *mr = hcasim_mr_find(pd, key);

	if (!mr || !mr->mapped || (mr->valid && mr->reg.key != key))
		return false;
	mr->valid = false;
	return true;
}

static void hcasim_mr_free(struct hcasim_mr *mr)
{
	ib_umem_release(mr->umem);
	kvfree(mr->pages);
	kfree(mr->mapped);
	kfree(mr);
}

/* Gives @mr its key. On failure, frees @mr. */
static struct ib_mr *hcasim_mr_assign_key(struct ib_pd *pd, struct hcasim_mr *mr)
{
	struct hcasim_hca *hca = to_hcasim_hca(pd->device);
	u32 index;
	int err;

	mr->pd = pd;
	mutex_lock(&hcasim_lock);
	err = xa_alloc_cyclic(&hca->mrs, &index, mr, XA_LIMIT(1, HCASIM_24_BITS), &hca->next_mr,
			      GFP_NOIO);
	if (err >= 0)
		mr->reg.key = index << KEY_SHIFT;
	mutex_unlock(&hcasim_lock);
	if (err < 0) {
		hcasim_mr_free(mr);
		return ERR_PTR(err);
	}
	mr->ibmr.lkey = index << KEY_SHIFT;
	mr->ibmr.rkey = index << KEY_SHIFT;
	return &mr->ibmr;
}

static struct ib_mr *hcasim_get_dma_mr(struct ib_pd *pd, int access)
{
	struct hcasim_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL);

	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->reg.access = access;
	mr->valid = true;
	return hcasim_mr_assign_key(pd, mr);
}

static int hcasim_mr_pin_pages(struct hcasim_mr *mr, struct ib_device *ibdev, u64 start)
{
	struct ib_umem *umem = cm_umem_get(ibdev, start, mr->reg.length, mr->reg.access);
	struct sg_page_iter iter;
	size_t count = 0;

	if (IS_ERR(umem))
		return PTR_ERR(umem);
	mr->umem = umem;
	mr->pages = kvmalloc_array(ib_umem_num_pages(umem), sizeof(*mr->pages), GFP_KERNEL);
	if (!mr->pages)
		return -ENOMEM;
	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		mr->pages[count++] = (uintptr_t)page_address(sg_page_iter_page(&iter));
	return 0;
}

static struct ib_mr *hcasim_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
					int access, CM_REG_USER_MR_PARAMETERS)
{
	struct hcasim_mr *mr;
	int err;

	if (offset_in_page(start ^ iova))
		return ERR_PTR(-EINVAL);
	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->reg = (struct hcasim_registration) { .iova = iova, .length = length, .access = access };
	mr->valid = true;
	err = hcasim_mr_pin_pages(mr, pd->device, start);
	if (err) {
		hcasim_mr_free(mr);
		return ERR_PTR(err);
	}
	return hcasim_mr_assign_key(pd, mr);
}

static struct ib_mr *hcasim_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	struct hcasim_mr *mr;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (!max_pages || max_pages > HCASIM_MAX_MR_PAGES)
		return ERR_PTR(-EINVAL);
	mr = kzalloc(sizeof(*mr), GFP_KERNEL);
	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->max_pages = max_pages;
	mr->pages = kvmalloc_array(max_pages, sizeof(*mr->pages), GFP_KERNEL);
	mr->mapped = kmalloc_array(max_pages, sizeof(*mr->mapped), GFP_KERNEL);
	if (!mr->pages || !mr->mapped) {
		hcasim_mr_free(mr);
		return ERR_PTR(-ENOMEM);
	}
	return hcasim_mr_assign_key(pd, mr);
}

static int hcasim_mr_map_page(struct ib_mr *ibmr, u64 address)
{
	struct hcasim_mr *mr = to_mr(ibmr);

	if (mr->mapped_count == mr->max_pages)
		return -ENOMEM;
	mr->mapped[mr->mapped_count] = address;
	WRITE_ONCE(mr->mapped_count, mr->mapped_count + 1);
	return 0;
}

static int hcasim_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count,
			    unsigned int *offset)
{
	if (ibmr->page_size != PAGE_SIZE)
		return -EINVAL;
	WRITE_ONCE(to_mr(ibmr)->mapped_count, 0);
	return ib_sg_to_pages(ibmr, sg, count, offset, hcasim_mr_map_page);
}

static int hcasim_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct hcasim_mr *mr = to_mr(ibmr);

	mutex_lock(&hcasim_lock);
	xa_erase(&to_hcasim_hca(mr->pd->device)->mrs, mr->reg.key >> KEY_SHIFT);
	mutex_unlock(&hcasim_lock);
	hcasim_mr_free(mr);
	return 0;
}

const struct ib_device_ops hcasim_mr_ops = {
	.alloc_mr = hcasim_alloc_mr,
	.dereg_mr = hcasim_dereg_mr,
	.get_dma_mr = hcasim_get_dma_mr,
	.map_mr_sg = hcasim_map_mr_sg,
	.reg_user_mr = hcasim_reg_user_mr,
};
