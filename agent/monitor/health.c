/* Whether events can flow, and if not, why. A full channel alone is only back pressure. */
#include "agent/monitor/reports.h"

typedef struct {
    kt_buffer *out;
    kt_health_level health;
} verdict;

static void add_problem(verdict *v, kt_health_level health, const char *kind, const char *name,
                        const char *what)
{
    kt_buffer_printf(v->out, "%s\"%s ", v->health == KT_HEALTH_OK ? "" : ",", kind);
    kt_append_escaped(v->out, name);
    kt_buffer_printf(v->out, " %s\"", what);
    if (health > v->health)
        v->health = health;
}

static bool is_blocked(const kt_agent_status *status, size_t channel)
{
    bool failing = false;
    for (size_t i = 0; i < status->flow->sink_count; i++) {
        if (status->flow->sinks[i].channel != channel)
            continue;
        if (status->sinks[i].state == KT_PART_RUNNING)
            return false;
        failing |= status->sinks[i].state == KT_PART_BACKING_OFF;
    }
    return failing;
}

static void judge_parts(verdict *v, const kt_agent_status *status, kt_watched_kind kind)
{
    const char *kind_name = kt_watched_kind_name(kind);
    kt_watched part;
    for (size_t i = 0; kt_watched_at(status, kind, i, &part); i++) {
        if (part.status->state == KT_PART_FAILED)
            add_problem(v, KT_HEALTH_FAILING, kind_name, part.name, "has failed");
        else if (part.status->state == KT_PART_BACKING_OFF)
            add_problem(v, KT_HEALTH_DEGRADED, kind_name, part.name, "is backing off");
        else if (kind == KT_WATCHED_CHANNEL && is_blocked(status, i))
            add_problem(v, KT_HEALTH_FAILING, kind_name, part.name, "has no working sink");
    }
}

kt_health_level kt_report_health(const kt_agent_status *status, kt_buffer *out)
{
    static const char *const names[] = {
        [KT_HEALTH_OK] = "ok", [KT_HEALTH_DEGRADED] = "degraded", [KT_HEALTH_FAILING] = "failing"};
    verdict v = {.out = out};
    kt_buffer_puts(out, "{\"problems\":[");
    if (status->phase == KT_AGENT_STOPPING)
        add_problem(&v, KT_HEALTH_FAILING, "agent", status->flow->agent, "is stopping");
    if (status->stale)
        add_problem(&v, KT_HEALTH_DEGRADED, "agent", status->flow->agent,
                    "refused its changed configuration, and runs the one before");
    for (kt_watched_kind kind = 0; kind < KT_WATCHED_KINDS; kind++)
        judge_parts(&v, status, kind);
    kt_buffer_printf(out, "],\"status\":\"%s\"}", names[v.health]);
    return v.health;
}
