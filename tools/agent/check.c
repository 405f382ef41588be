#include "tools/agent/check_parts.h"
#include "tools/common/command.h"
#include "tools/common/messages.h"

void kt_agent_say_findings(const kt_flow *flow)
{
    for (size_t i = 0; i < flow->finding_count; i++) {
        const kt_finding *finding = &flow->findings[i];
        void (*say)(const char *, ...) KT_PRINTF(1, 2) = kt_say_note;
        if (finding->level == KT_FINDING_FAULT && !flow->would_start)
            say = kt_say_error;
        else if (finding->level != KT_FINDING_NOTE)
            say = kt_say_warning;
        if (finding->place.file)
            say("%s:%zu: %s", finding->place.file, finding->place.line, finding->text);
        else
            say("%s", finding->text);
    }
}

static kt_status draw(const kt_flow *flow, kt_check_format format, kt_error *err)
{
    if (format == KT_CHECK_JSON)
        return kt_check_draw_json(flow, err);
    kt_agent_say_findings(flow);
    return format == KT_CHECK_DOT ? kt_check_draw_dot(flow, err) : kt_check_draw_text(flow, err);
}

int kt_agent_check(kt_flow *flow, kt_check_format format)
{
    kt_check_advise(flow);
    kt_error err;
    if (draw(flow, format, &err) != KT_OK)
        return kt_failure(&err);
    return flow->would_start ? KT_EXIT_OK : KT_EXIT_USAGE;
}
