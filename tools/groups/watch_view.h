/* The three forms of --watch: a screen that is redrawn, a log of lines, and JSON. */
#pragma once

#include "base/buffer.h"
#include "tools/groups/trend.h"

typedef struct {
    const char *name;
    kt_trend trend;
    kt_error failure; /* of the latest attempt to sample it; its code is KT_OK if there was none */
} kt_watched_group;

/* Shows one round of samples. `first` is set for the first round. */
typedef kt_status kt_watch_view(const kt_watched_group *groups, size_t count, bool first,
                                kt_error *err);

kt_watch_view kt_watch_screen;
kt_watch_view kt_watch_log;
kt_watch_view kt_watch_json;

/* Wording that the screen and the log share. Names from the cluster are escaped. */
void kt_watch_put_figure(kt_buffer *out, int width, double figure); /* "-" if negative */
void kt_watch_put_sparkline(kt_buffer *out, const kt_trend *trend, size_t most);
void kt_watch_put_pace(kt_buffer *out, const kt_outlook *outlook);
void kt_watch_put_advice(kt_buffer *out, const kt_lag_sample *sample, const kt_outlook *outlook);
