#include "base/clock.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void the_cheap_clock_agrees_with_the_exact_one(void **state)
{
    (void)state;
    for (int64_t end = kt_now_ms() + 20; kt_now_ms() < end;) {
        int64_t before = kt_epoch_ms();
        int64_t cheap = kt_epoch_ms_often();
        assert_in_range(cheap, before, kt_epoch_ms());
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cheap_clock_agrees_with_the_exact_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
