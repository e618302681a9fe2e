// SPDX-License-Identifier: GPL-2.0
/* Tests of the wire format of negotiation in ib_cm/codec.c, against literal numbers. */
#include <ib_cm/codec.h>

#include "expect.h"

static void test_tid(void)
{
	tap_case("the transaction id of a REQ that negotiates");
	EXPECT_EQ(ibcm_negotiating_tid(0), 0x7263d1a6);
	EXPECT_EQ(ibcm_negotiating_tid(0x11223344), 0x6341e2e2);
	EXPECT_EQ(ibcm_negotiating_tid(0xffffffff), 0x8d9c2e59);
}

static void test_valid_terms(void)
{
	tap_case("terms with each MTU and traffic class");
	EXPECT_EQ(ibcm_encode_terms(3, 0x68), 0x72630368);
	for (u32 low = 0x100; low <= 0x5ff; low++) {
		u8 mtu, traffic_class;

		if (!EXPECT(ibcm_decode_terms(0x72630000 | low, &mtu, &traffic_class)))
			return;
		EXPECT_EQ(mtu << 8 | traffic_class, low);
		EXPECT_EQ(ibcm_encode_terms(mtu, traffic_class), 0x72630000 | low);
	}
}

static void expect_no_terms(u32 qkey)
{
	u8 mtu = 0xa5, traffic_class = 0xa5;

	EXPECT(!ibcm_decode_terms(qkey, &mtu, &traffic_class));
	EXPECT_EQ(mtu, 0xa5);
	EXPECT_EQ(traffic_class, 0xa5);
}

static void test_other_qkeys(void)
{
	tap_case("Q_Keys that other CMs may send are no terms");
	expect_no_terms(0);
	expect_no_terms(0x01234567);
	expect_no_terms(0x80010000);
	expect_no_terms(0xffffffff);
	for (int bit = 16; bit < 32; bit++)
		expect_no_terms(0x72630368 ^ 1U << bit);

	tap_case("nor are those with an invalid MTU");
	expect_no_terms(0x72630068);
	for (u32 mtu = 6; mtu <= 0xff; mtu++)
		expect_no_terms(0x72630068 | mtu << 8);
}

int main(void)
{
	test_tid();
	test_valid_terms();
	test_other_qkeys();
	return tap_done();
}
