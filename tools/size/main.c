#include "tools/common/command.h"
#include "tools/common/memory.h"
#include "tools/common/output.h"
#include "tools/size/existing_topic.h"
#include "tools/size/plan.h"
#include "tools/size/print.h"
#include "tools/size/report.h"
#include "tools/size/skew.h"

/* What a run holds on to. Starts zeroed, but for the findings' request. */
typedef struct {
    kt_size_findings findings;
    kt_key_sample keys;
    kt_config *config;
    kt_trial_plan plan;
    kt_trial *trial;
} sizing;

static kt_status open_trial(sizing *s, kt_error *err)
{
    const kt_size_request *r = s->findings.request;
    kt_status rc = kt_cluster_options_config(&r->cluster, &r->client_flags, &s->config, err);
    if (rc != KT_OK)
        return rc;
    int32_t like_today = s->findings.replication_factor ? s->findings.replication_factor : -1;
    s->plan = (kt_trial_plan){
        .config = s->config,
        .record_size = r->record_size ? r->record_size : KT_SIZE_DEFAULT_RECORD_SIZE,
        .sample_file = r->payload_file,
        .replication_factor =
            r->replication_factor == KT_UNSET ? like_today : (int32_t)r->replication_factor,
        .repeats = (int)r->repeats,
        .duration_ms = r->duration_ms,
        .max_bytes = r->max_bytes,
    };
    kt_keep_freed_memory();
    return kt_trial_open(&s->plan, &s->trial, err);
}

/* Whatever can fail quickly comes before the measuring. */
static int find_out(sizing *s)
{
    kt_size_findings *findings = &s->findings;
    const kt_size_request *r = findings->request;
    kt_error err;
    if (r->keys_file && kt_key_sample_load(&s->keys, r->keys_file, r->key_separator, &err) != KT_OK)
        return kt_failure(&err);
    if (r->topic && kt_size_look_up_topic(findings, &err) != KT_OK)
        return kt_setup_failure(&err);
    if (kt_size_request_measures(r)) {
        if (open_trial(s, &err) != KT_OK)
            return kt_setup_failure(&err);
        if (kt_trial_measure(s->trial, &findings->trial, &err) != KT_OK)
            return kt_failure(&err);
        findings->measured = true;
    }
    if (kt_size_work_out(findings, &err) != KT_OK)
        return kt_setup_failure(&err);
    if (r->keys_file && kt_size_spread_keys(findings, &s->keys, &err) != KT_OK)
        return kt_failure(&err);
    return KT_PROCEED;
}

/* A failure here costs nothing that was found before it. */
static int verify_and_tell(sizing *s)
{
    kt_size_findings *findings = &s->findings;
    const kt_size_request *r = findings->request;
    int status = KT_EXIT_OK;
    kt_error err;
    if (r->verify && kt_trial_verify(s->trial, &findings->trial, findings->plan.recommended,
                                     &findings->curve, &err) != KT_OK) {
        findings->curve.count = 0;
        status = kt_failure(&err);
    }
    if ((r->json ? kt_size_print_json : kt_size_print_text)(findings, &err) != KT_OK)
        status = kt_failure(&err);
    kt_output_flush();
    if (r->report_file && kt_size_report_write(r->report_file, findings, &err) != KT_OK)
        status = kt_failure(&err);
    return status;
}

static int run(kt_size_request *request)
{
    kt_error err;
    if (kt_size_request_check(request, &err) != KT_OK)
        return kt_setup_failure(&err);

    sizing s = {.findings.request = request};
    int status = find_out(&s);
    if (status == KT_PROCEED)
        status = verify_and_tell(&s);
    kt_trial_close(s.trial);
    kt_config_free(s.config);
    kt_key_sample_clear(&s.keys);
    kt_size_findings_clear(&s.findings);
    return status;
}

int main(int argc, char **argv)
{
    kt_size_request request = {0};
    int status = kt_command_start(&kt_size_command, argc, argv, &request);
    if (status == KT_PROCEED)
        status = run(&request);
    return kt_command_finish(&kt_size_command, &request, status);
}
