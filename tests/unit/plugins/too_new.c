/* A shared object that calls a function of some later libkt. */
#include <kt/plugin.h>

const kt_interceptor *kt_not_invented_yet(void);

const kt_interceptor *kt_interceptor_plugin_v1(void)
{
    return kt_not_invented_yet();
}
