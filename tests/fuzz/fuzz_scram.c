/* Any two lines as a broker's SCRAM challenge and signature. */
#include "base/text_decode.h"
#include "transport/scram.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kt_span rest = {(const char *)data, size};
    kt_scram scram = {0};
    if (!kt_scram_begin(&scram, EVP_sha256(), "user", "nonce")) {
        kt_scram_prove(&scram, "pencil", kt_take_line(&rest));
        kt_scram_verify(&scram, rest);
    }
    kt_scram_clear(&scram);
    return 0;
}
