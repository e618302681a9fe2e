/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ib_core calls back twice for an SA query if its response crosses a
 * retransmission that is then cancelled or fails. So the callback's context is
 * not a pointer but a cookie, which can be exchanged for the pointer only once.
 */
#ifndef CM_COMMON_SA_COOKIE_H
#define CM_COMMON_SA_COOKIE_H

#include <linux/xarray.h>

/* The lock of @objects guards both fields. */
struct cm_sa_cookies {
	struct xarray objects;
	u32 next;
};

#define CM_SA_COOKIES_INIT(name) { .objects = XARRAY_INIT((name).objects, XA_FLAGS_ALLOC1) }

/* Returns NULL if there is no memory. */
static inline void *cm_sa_cookie_alloc(struct cm_sa_cookies *cookies, void *object)
{
	u32 index;

	if (xa_alloc_cyclic(&cookies->objects, &index, object, xa_limit_31b, &cookies->next,
			    GFP_KERNEL) < 0)
		return NULL;
	return xa_mk_value(index);
}

/* Returns the object, or NULL if the cookie has been used already. */
static inline void *cm_sa_cookie_take(struct cm_sa_cookies *cookies, void *cookie)
{
	return xa_erase(&cookies->objects, xa_to_value(cookie));
}

#endif /* CM_COMMON_SA_COOKIE_H */
