/* A shared object that has no interceptor, and returns no partitioner. */
#include <kt/plugin.h>

const kt_partitioner *kt_partitioner_plugin_v1(void)
{
    return NULL;
}
