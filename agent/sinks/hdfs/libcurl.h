/*
 * libcurl, loaded on first use. Linking it would load two dozen more libraries into every agent,
 * most of which never speak to HDFS.
 */
#pragma once

#include <kt/common.h>

#include <curl/curl.h>

#define KT_CURL_FUNCTIONS(X)                                                                       \
    X(global_init)                                                                                 \
    X(free)                                                                                        \
    X(easy_init)                                                                                   \
    X(easy_setopt)                                                                                 \
    X(easy_getinfo)                                                                                \
    X(easy_strerror)                                                                               \
    X(easy_cleanup)                                                                                \
    X(multi_init)                                                                                  \
    X(multi_add_handle)                                                                            \
    X(multi_perform)                                                                               \
    X(multi_poll)                                                                                  \
    X(multi_info_read)                                                                             \
    X(multi_remove_handle)                                                                         \
    X(multi_cleanup)                                                                               \
    X(slist_append)                                                                                \
    X(slist_free_all)                                                                              \
    X(url)                                                                                         \
    X(url_set)                                                                                     \
    X(url_get)                                                                                     \
    X(url_cleanup)

typedef struct {
#define KT_CURL_MEMBER(name) __typeof__(curl_##name) *(name);
    KT_CURL_FUNCTIONS(KT_CURL_MEMBER)
#undef KT_CURL_MEMBER
} kt_libcurl;

/* Any thread. The library stays loaded. */
kt_status kt_libcurl_load(const kt_libcurl **out, kt_error *err);
