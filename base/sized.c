#include "base/sized.h"

#include <string.h>

kt_status kt_sized_copy(void *ours, size_t our_size, const void *theirs, size_t their_size,
                        size_t least_size, const char *type, kt_error *err)
{
    memset(ours, 0, our_size);
    if (their_size < least_size)
        return kt_fail(err, KT_EINVAL, "the size given for %s is %zu; pass sizeof(%s)", type,
                       their_size, type);
    for (size_t i = our_size; i < their_size; i++) {
        if (((const unsigned char *)theirs)[i])
            return kt_fail(err, KT_EINVAL, "%s sets a member that libkt %s lacks; upgrade libkt",
                           type, KT_VERSION);
    }
    memcpy(ours, theirs, their_size < our_size ? their_size : our_size);
    return KT_OK;
}
