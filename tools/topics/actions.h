/* One function an action. Each reports its own failures and returns the exit status. */
#pragma once

#include "tools/topics/selection.h"
#include "tools/topics/session.h"

typedef int kt_topics_action_fn(kt_topics_session *session, const kt_topics_request *request,
                                const kt_topic_selection *topics);

kt_topics_action_fn kt_topics_list;
kt_topics_action_fn kt_topics_describe;
kt_topics_action_fn kt_topics_create; /* its selection is empty */
kt_topics_action_fn kt_topics_alter;
kt_topics_action_fn kt_topics_delete;
kt_topics_action_fn kt_topics_offsets;
