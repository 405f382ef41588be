#include "agent/sources/syslog/intake.h"

#include "base/clock.h"
#include "base/throttle.h"
#include "net/listener.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    WARNING_INTERVAL_MS = 30000
};

void kt_syslog_check(kt_review *review, const kt_syslog_conf *conf, const char *protocol)
{
    if (kt_review_given(review, "format.regex"))
        kt_review_fault(review, "format.regex",
                        "a format of your own is not supported; use keepFields = all and a "
                        "regex_extractor interceptor");
    if (conf->port == 0)
        return;
    char claim[sizeof(kt_address_text) + 8];
    (void)snprintf(claim, sizeof claim, "%s%s",
                   kt_format_address(conf->host, (int32_t)conf->port).text, protocol);
    kt_review_claim(review, "port", claim);
}

void kt_syslog_describe(const void *parsed, kt_buffer *out)
{
    const kt_syslog_conf *conf = parsed;
    kt_buffer_puts(out, kt_format_address(conf->host, (int32_t)conf->port).text);
}

kt_syslog_intake kt_syslog_intake_of(const kt_component *context, kt_outlet *outlet,
                                     size_t max_size)
{
    const kt_syslog_conf *conf = context->conf;
    return (kt_syslog_intake){
        .context = context,
        .outlet = outlet,
        .reader = {.keep = kt_syslog_kept_fields(conf->keep_fields),
                   .max_size = max_size,
                   .address_header = conf->address_header,
                   .name_header = conf->name_header},
    };
}

void kt_syslog_gather(kt_syslog_intake *intake, kt_span message, const kt_syslog_sender *sender)
{
    if (message.len == 0)
        return;
    if (!intake->chunk) {
        intake->chunk = kt_chunk_new(0, 0);
        intake->reader.calendar.now_ms = kt_epoch_ms();
    }
    if (!intake->chunk || !kt_syslog_add(&intake->reader, intake->chunk, message, sender))
        intake->out_of_memory = true;
}

static void warn_of_odd_messages(kt_syslog_intake *intake)
{
    kt_syslog_reader *reader = &intake->reader;
    if (reader->invalid + reader->incomplete == 0 ||
        !kt_throttle_allows(&intake->quiet_until, WARNING_INTERVAL_MS))
        return;
    kt_log(&intake->context->logger, KT_LOG_WARNING,
           "messages without a valid <priority>: %" PRId64 "; cut at eventSize (%zu): %" PRId64
           ". They are kept, with the header flume.syslog.status",
           reader->invalid, reader->max_size, reader->incomplete);
    reader->invalid = reader->incomplete = 0;
}

void kt_syslog_pass_on(kt_syslog_intake *intake)
{
    if (intake->out_of_memory) {
        kt_count(intake->context->counters, KT_EVENT_READ_FAIL, 1);
        kt_log(&intake->context->logger, KT_LOG_ERROR, "out of memory: messages were lost");
        intake->out_of_memory = false;
    }
    warn_of_odd_messages(intake);
    if (intake->chunk)
        (void)kt_outlet_send(intake->outlet, intake->chunk, kt_chunk_count(intake->chunk));
    intake->chunk = NULL;
}
