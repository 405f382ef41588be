#include "tools/common/command.h"
#include "tools/topics/actions.h"

static kt_topics_action_fn *const actions[KT_TOPICS_ACTION_COUNT] = {
    [KT_TOPICS_LIST] = kt_topics_list,     [KT_TOPICS_DESCRIBE] = kt_topics_describe,
    [KT_TOPICS_CREATE] = kt_topics_create, [KT_TOPICS_ALTER] = kt_topics_alter,
    [KT_TOPICS_DELETE] = kt_topics_delete, [KT_TOPICS_OFFSETS] = kt_topics_offsets,
};

static int act(kt_topics_session *session, const kt_topics_request *request)
{
    kt_topics_action action = request->action;
    kt_topic_query query = {
        .text = request->topic,
        .exclude_internal = request->exclude_internal,
        .must_match = action != KT_TOPICS_LIST && !request->if_exists,
        .destructive = action == KT_TOPICS_ALTER || action == KT_TOPICS_DELETE,
    };
    kt_topic_selection topics = {0};
    kt_error err;
    kt_status rc = KT_OK;
    if (action != KT_TOPICS_CREATE)
        rc = kt_topics_select(&session->topology, &query, &topics, &err);

    int status;
    if (rc == KT_OK)
        status = actions[action](session, request, &topics);
    else
        status = rc == KT_EINVAL ? kt_usage_error("--topic: %s", err.message) : kt_failure(&err);
    kt_topic_selection_clear(&topics);
    return status;
}

static int run(kt_topics_request *request)
{
    kt_error err;
    kt_status rc = kt_topics_request_check(request, &err);
    if (rc != KT_OK)
        return kt_setup_failure(&err);

    kt_topics_session session = {0};
    rc = kt_topics_session_open(&session, request, &err);
    int status = rc == KT_OK ? act(&session, request) : kt_setup_failure(&err);
    kt_topics_session_close(&session);
    return status;
}

int main(int argc, char **argv)
{
    kt_topics_request request = {0};
    int status = kt_command_start(&kt_topics_command, argc, argv, &request);
    if (status == KT_PROCEED)
        status = run(&request);
    kt_topics_request_clear(&request);
    return kt_command_finish(&kt_topics_command, &request, status);
}
