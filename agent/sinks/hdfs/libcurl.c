#include "agent/sinks/hdfs/libcurl.h"

#include "base/error.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

static const struct {
    const char *name;
    size_t offset;
} symbols[] = {
#define SYMBOL(name) {"curl_" #name, offsetof(kt_libcurl, name)},
    KT_CURL_FUNCTIONS(SYMBOL)
#undef SYMBOL
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static kt_libcurl functions;
static void *library;
static bool ready;

static kt_status load(kt_error *err)
{
    if (!library && !(library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL)))
        return kt_fail(err, KT_EUNSUPPORTED, "WebHDFS needs libcurl (the package libcurl4): %s",
                       dlerror()); /* NOLINT(concurrency-mt-unsafe): glibc's is per thread */
    for (size_t i = 0; i < KT_COUNT(symbols); i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return kt_fail(err, KT_EUNSUPPORTED, "this libcurl is too old: it lacks %s",
                           symbols[i].name);
        memcpy((char *)&functions + symbols[i].offset, (const void *)&function, sizeof function);
    }
    CURLcode code = functions.global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK)
        return kt_fail(err, KT_EIO, "cannot start libcurl: %s", functions.easy_strerror(code));
    ready = true;
    return KT_OK;
}

kt_status kt_libcurl_load(const kt_libcurl **out, kt_error *err)
{
    pthread_mutex_lock(&lock);
    kt_status rc = ready ? KT_OK : load(err);
    pthread_mutex_unlock(&lock);
    *out = rc == KT_OK ? &functions : NULL;
    return rc;
}
