#include "base/error.h"
#include "expect.h"
#include "transport/scram.h"

/* The example of RFC 7677. */
#define OUR_NONCE "rOprNGfwEbeRWgbNEkqO"
#define NONCE "r=" OUR_NONCE "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0"
#define SALT ",s=W22ZaJ0SNY7soEsUEjb6gQ=="
#define SIGNATURE "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4="

static void follows_the_standard_example(void **state)
{
    (void)state;
    kt_scram scram = {0};
    assert_null(kt_scram_begin(&scram, EVP_sha256(), "user", OUR_NONCE));
    assert_string_equal(kt_buffer_text(&scram.message), "n,,n=user,r=" OUR_NONCE);
    assert_null(kt_scram_prove(&scram, "pencil", kt_span_of(NONCE SALT ",i=4096")));
    assert_string_equal(kt_buffer_text(&scram.message),
                        "c=biws," NONCE ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=");
    assert_null(kt_scram_verify(&scram, kt_span_of(SIGNATURE)));

    static const char *const wrong[] = {"",
                                        "v=",
                                        "v=6rriTRBi",
                                        (SIGNATURE "A"),
                                        "e=invalid-proof",
                                        "v=7rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4="};
    for (size_t i = 0; i < KT_COUNT(wrong); i++)
        assert_non_null(kt_scram_verify(&scram, kt_span_of(wrong[i])));
    kt_scram_clear(&scram);
}

static void escapes_the_name_and_draws_a_fresh_nonce(void **state)
{
    (void)state;
    kt_scram first = {0}, second = {0};
    assert_null(kt_scram_begin(&first, EVP_sha256(), "a=b,c", NULL));
    assert_null(kt_scram_begin(&second, EVP_sha256(), "a=b,c", NULL));
    assert_true(kt_starts_with(kt_buffer_text(&first.message), "n,,n=a=3Db=2Cc,r="));
    assert_string_not_equal(kt_buffer_text(&first.message), kt_buffer_text(&second.message));
    kt_scram_clear(&first);
    kt_scram_clear(&second);
}

static void refuses_a_bad_challenge(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "malformed"},
        {"m=x," NONCE SALT ",i=4096", "malformed"},
        {NONCE ",s=,i=4096", "malformed"},
        {NONCE ",s=!!!!,i=4096", "malformed"},
        {NONCE SALT, "malformed"},
        {"r=" OUR_NONCE SALT ",i=4096", "nonce"},
        {"r=x" OUR_NONCE SALT ",i=4096", "nonce"},
        {NONCE SALT ",i=4095", "iteration count"},
        {NONCE SALT ",i=100001", "iteration count"},
    };
    for (size_t i = 0; i < KT_COUNT(cases); i++) {
        kt_scram scram = {0};
        assert_null(kt_scram_begin(&scram, EVP_sha256(), "user", OUR_NONCE));
        const char *problem = kt_scram_prove(&scram, "pencil", kt_span_of(cases[i][0]));
        if (!problem || !strstr(problem, cases[i][1]))
            fail_msg("'%s' gave: %s", cases[i][0], problem ? problem : "a proof");
        kt_scram_clear(&scram);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_the_standard_example),
        cmocka_unit_test(escapes_the_name_and_draws_a_fresh_nonce),
        cmocka_unit_test(refuses_a_bad_challenge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
