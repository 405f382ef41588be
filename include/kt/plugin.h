/*
 * Entry points that a shared object defines, for its path to be a value of partitioner.class,
 * interceptor.classes or kt-agent's processor.selector and interceptors.NAME.type. libkt defines
 * none of them. The struct returned must live as long as the object.
 */
#ifndef KT_PLUGIN_H
#define KT_PLUGIN_H

#include <kt/agent_interceptor.h>
#include <kt/interceptor.h>
#include <kt/partitioner.h>
#include <kt/sink_selector.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KT_PLUGIN_ENTRY __attribute__((visibility("default")))

KT_PLUGIN_ENTRY const kt_partitioner *kt_partitioner_plugin_v1(void);
KT_PLUGIN_ENTRY const kt_interceptor *kt_interceptor_plugin_v1(void);
KT_PLUGIN_ENTRY const kt_sink_selector *kt_sink_selector_plugin_v1(void);
KT_PLUGIN_ENTRY const kt_agent_interceptor *kt_agent_interceptor_plugin_v1(void);

#ifdef __cplusplus
}
#endif

#endif
