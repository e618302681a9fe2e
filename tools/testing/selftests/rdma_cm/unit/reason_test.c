// SPDX-License-Identifier: GPL-2.0
/* The list of reasons for failure. */
#include <string.h>
#include <cm_common/reason.h>

#include "names.h"
#include "expect.h"

static const char *name_of(int reason)
{
	return cm_reason_name(reason);
}

static const struct {
	enum cm_reason reason;
	const char *identifier;
} reasons[] = {
#define CM_REASON(name, ...) { CM_REASON_##name, "CM_REASON_" #name }
#include <rdma/cm_reason_list.h>
#undef CM_REASON
};

int main(void)
{
	tap_case("reasons have names that fit a trace record");
	expect_names(name_of, CM_REASONS);

	tap_case("a reason's name is its identifier without the prefix");
	EXPECT_EQ(ARRAY_SIZE(reasons), CM_REASONS);
	for (int i = 0; i < ARRAY_SIZE(reasons); i++) {
		const char *identifier = reasons[i].identifier;

		tap_at("%s", identifier);
		EXPECT(!strcmp(name_of(reasons[i].reason), identifier + strlen("CM_REASON_")));
	}

	tap_case("a reason's origin is its column's, or its errno's");
	EXPECT(cm_reason_is_remote(CM_REASON_NO_ANSWER, -ETIMEDOUT));
	EXPECT(cm_reason_is_remote(CM_REASON_PEER_REJECTED, 28));
	EXPECT(!cm_reason_is_remote(CM_REASON_NO_ROUTE, -EHOSTUNREACH));
	EXPECT(cm_reason_is_remote(CM_REASON_DRIVER_CONNECT_FAILED, -ECONNREFUSED));
	EXPECT(!cm_reason_is_remote(CM_REASON_DRIVER_CONNECT_FAILED, -ENOMEM));

	tap_case("success is zero, since callers test a reason for truth");
	EXPECT_EQ(CM_REASON_NONE, 0);
	return tap_done();
}
