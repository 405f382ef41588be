/*
 * The catalog file is the truth, and each turn replaces it once.
 *
 * A new topic is not served before it is in the file, so no acknowledged record lacks its topic.
 * A deleted one stays in the file, marked, while its folders are moved away; the mark goes with the
 * next write, after those moves are synced. So a topic never inherits a namesake's records.
 */
#include "base/error.h"
#include "broker/groups/coordinator.h"
#include "broker/partition/partition.h"
#include "broker/random_id.h"
#include "broker/settings.h"
#include "broker/topics/catalog_file.h"
#include "broker/topics/catalog_private.h"
#include "protocol/message.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool kt_refuse(kt_request *request, kt_verdict verdict, int16_t code, const char *format, ...)
{
    char text[sizeof(kt_error)];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    *verdict.code = code;
    *verdict.message = kt_arena_strdup(request->arena, text);
    return false;
}

bool kt_check_partition_limits(kt_request *request, int32_t had, int32_t wanted, kt_verdict verdict)
{
    int64_t most = request->broker->settings->max_partitions;
    if (wanted > KT_TOPIC_MAX_PARTITIONS)
        return kt_refuse(request, verdict, KT_ERR_POLICY_VIOLATION,
                         "A topic in kt-broker has at most %d partitions.",
                         KT_TOPIC_MAX_PARTITIONS);
    if (request->broker->catalog->partition_total + wanted - had > most)
        return kt_refuse(request, verdict, KT_ERR_POLICY_VIOLATION,
                         "This would take the broker past %" PRId64
                         " partitions; delete topics, or raise kt.max.partitions.",
                         most);
    return true;
}

static void delete_partitions(kt_catalog *catalog, kt_topic *topic, int32_t from)
{
    for (; topic->partition_count > from; catalog->partition_total--)
        kt_partition_delete(topic->partitions[--topic->partition_count]);
    catalog->folders_moved = true;
}

static void abandon(kt_catalog *catalog, const kt_edit *edit)
{
    if (edit->current)
        edit->current->changing = false;
    if (edit->draft)
        delete_partitions(catalog, edit->draft, edit->current ? edit->current->partition_count : 0);
    kt_topic_free(edit->draft);
}

/* A folder that no topic accounts for is neither served as a new topic's records nor deleted. */
static kt_status set_strays_aside(kt_catalog *catalog, const kt_topic *topic, int32_t count,
                                  kt_error *err)
{
    char id[KT_ID_CHARS + 1];
    kt_id_format(topic->id, id);
    for (int32_t i = topic->partition_count; i < count; i++) {
        char path[PATH_MAX];
        char aside[PATH_MAX];
        kt_catalog_partition_path(catalog, kt_span_of(topic->name), i, path);
        snprintf(aside, sizeof aside, "%s/%.200s-%d.%s.stray", catalog->folder, topic->name, i, id);
        int code = catalog->fs->rename(catalog->fs, path, aside);
        if (code == -ENOENT)
            continue;
        if (code < 0)
            return kt_fail_errno(err, -code, "%s is in the way, and cannot be moved", path);
        catalog->folders_moved = true;
        kt_log(catalog->broker->logger, KT_LOG_WARNING, "%s belonged to no topic; it is kept as %s",
               path, aside);
    }
    return KT_OK;
}

static kt_status fill_draft(kt_catalog *catalog, const kt_edit *edit, int32_t partitions,
                            kt_error *err)
{
    kt_topic *draft = edit->draft;
    if (edit->current) {
        size_t size = (size_t)edit->current->partition_count * sizeof(kt_partition *);
        draft->partitions = malloc(size);
        if (!draft->partitions)
            return kt_fail_nomem(err);
        memcpy(draft->partitions, edit->current->partitions, size);
        draft->partition_count = edit->current->partition_count;
    }
    kt_overrides overrides;
    kt_status status = kt_overrides_parse(kt_span_of(draft->overrides), &overrides, err);
    if (status == KT_OK)
        status = kt_overrides_resolve(&overrides, &catalog->broker->settings->topic_defaults,
                                      &draft->settings, err);
    if (status == KT_OK)
        status = set_strays_aside(catalog, draft, partitions, err);
    return status == KT_OK ? kt_topic_grow(catalog, draft, partitions, err) : status;
}

/* Takes the draft. All that can fail is done here, so that applying a written edit cannot. */
static bool stage(kt_request *request, kt_edit edit, int32_t partitions)
{
    kt_catalog *catalog = request->broker->catalog;
    size_t count = catalog->edit_count + 1;
    kt_error why;
    kt_status status = KT_OK;
    if ((partitions && !edit.draft) || !kt_catalog_reserve(catalog, count) ||
        !kt_array_reserve(&catalog->edits, &catalog->edit_capacity, count, sizeof edit))
        status = kt_fail_nomem(&why);
    else if (edit.draft)
        status = fill_draft(catalog, &edit, partitions, &why);
    if (status != KT_OK) {
        abandon(catalog, &edit);
        return kt_refuse(request, edit.verdict, KT_ERR_KAFKA_STORAGE_ERROR, "%s", why.message);
    }
    if (edit.current)
        edit.current->changing = true;
    catalog->edits[catalog->edit_count++] = edit;
    return true;
}

static kt_topic *new_draft(const char *name, const uint8_t *id, const kt_overrides *overrides)
{
    char *text = kt_overrides_format(overrides);
    kt_topic *draft = text ? kt_topic_new(kt_span_of(name), id, kt_span_of(text)) : NULL;
    free(text);
    return draft;
}

const kt_topic *kt_stage_create(kt_request *request, const char *name, int32_t partitions,
                                const kt_overrides *overrides, kt_verdict verdict)
{
    uint8_t id[KT_TOPIC_ID_BYTES];
    kt_error why;
    if (kt_id_generate(id, &why) != KT_OK) {
        kt_refuse(request, verdict, KT_ERR_UNKNOWN_SERVER_ERROR, "%s", why.message);
        return NULL;
    }
    kt_topic *draft = new_draft(name, id, overrides);
    return stage(request, (kt_edit){NULL, draft, verdict}, partitions) ? draft : NULL;
}

void kt_stage_grow(kt_request *request, kt_topic *topic, int32_t partitions, kt_verdict verdict)
{
    kt_topic *draft =
        kt_topic_new(kt_span_of(topic->name), topic->id, kt_span_of(topic->overrides));
    stage(request, (kt_edit){topic, draft, verdict}, partitions);
}

void kt_stage_configure(kt_request *request, kt_topic *topic, const kt_overrides *overrides,
                        kt_verdict verdict)
{
    kt_topic *draft = new_draft(topic->name, topic->id, overrides);
    stage(request, (kt_edit){topic, draft, verdict}, topic->partition_count);
}

void kt_stage_delete(kt_request *request, kt_topic *topic, kt_verdict verdict)
{
    stage(request, (kt_edit){topic, NULL, verdict}, 0);
}

static void log_topic(const kt_catalog *catalog, const char *verb, const kt_topic *topic)
{
    kt_log(catalog->broker->logger, KT_LOG_INFO, "%s topic %s: partitions=%d%s%s", verb,
           topic->name, topic->partition_count, *topic->overrides ? " " : "", topic->overrides);
}

/* The topic keeps its address and its name, which others may hold. */
static void update(kt_topic *topic, kt_topic *draft)
{
    kt_topic before = *topic;
    *topic = *draft;
    topic->name = before.name;
    before.name = draft->name;
    *draft = before;
    kt_topic_free(draft);
    for (int32_t i = 0; i < topic->partition_count; i++)
        kt_partition_configure(topic->partitions[i], &topic->settings);
}

static void apply(kt_catalog *catalog)
{
    bool deletes = false;
    for (size_t i = 0; i < catalog->edit_count; i++) {
        const kt_edit *edit = &catalog->edits[i];
        if (!edit->current) {
            catalog->arrivals[catalog->arrival_count++] = edit->draft;
            log_topic(catalog, "created", edit->draft);
        } else if (edit->draft) {
            update(edit->current, edit->draft);
            log_topic(catalog, "changed", edit->current);
        } else {
            deletes = true;
        }
    }
    /* Only the deleted are still marked. They leave the index before their waiters are woken. */
    if (deletes)
        kt_catalog_drop_changing(catalog);
    kt_catalog_admit(catalog);

    for (size_t i = 0; i < catalog->edit_count; i++) {
        kt_topic *topic = catalog->edits[i].current;
        if (catalog->edits[i].draft)
            continue;
        log_topic(catalog, "deleted", topic);
        delete_partitions(catalog, topic, 0);
        kt_coordinator_topic_deleted(catalog->broker->coordinator, topic->name);
        kt_topic_free(topic);
    }
}

static void roll_back(kt_catalog *catalog)
{
    const char *reason = catalog->error.message;
    kt_log(catalog->broker->logger, KT_LOG_ERROR, "topics were not changed: %s", reason);
    for (size_t i = 0; i < catalog->edit_count; i++) {
        if (catalog->turn)
            kt_refuse(catalog->turn->request, catalog->edits[i].verdict, KT_ERR_KAFKA_STORAGE_ERROR,
                      "%s", reason);
        abandon(catalog, &catalog->edits[i]);
    }
}

static void write_file(kt_job *job)
{
    kt_catalog *catalog = (kt_catalog *)job;
    int code = catalog->folders_moved ? catalog->fs->sync_dir(catalog->fs, catalog->folder) : 0;
    catalog->folders_moved = code < 0;
    if (code < 0)
        catalog->status = kt_fail_errno(&catalog->error, -code, "cannot sync %s", catalog->folder);
    else if (catalog->next_text.failed)
        catalog->status = kt_fail_nomem(&catalog->error);
    else
        catalog->status = kt_catalog_file_write(catalog->fs, catalog->folder, &catalog->next_text,
                                                &catalog->text, &catalog->error);
}

static void take_turns(kt_catalog *catalog);

static void finish_write(kt_job *job)
{
    kt_catalog *catalog = (kt_catalog *)job;
    if (catalog->status == KT_OK) {
        kt_buffer outdated = catalog->text;
        catalog->text = catalog->next_text;
        catalog->next_text = outdated;
        apply(catalog);
    } else {
        roll_back(catalog);
    }
    catalog->edit_count = 0;
    catalog->writing = false;
    kt_turn *turn = catalog->turn;
    catalog->turn = NULL;
    if (turn)
        turn->answer(turn->request);
    take_turns(catalog);
}

/* A change replaces a topic by its draft, so a line that was kept never goes stale. */
static void write_unchanged(kt_buffer *text, kt_topic *topic)
{
    if (topic->line) {
        kt_buffer_puts(text, topic->line);
        return;
    }
    size_t start = text->len;
    kt_catalog_line_write(text, topic, false);
    if (!text->failed)
        topic->line = strndup(text->data + start, text->len - start);
}

static void start_write(kt_catalog *catalog, kt_turn *turn)
{
    kt_buffer *text = &catalog->next_text;
    kt_buffer_clear(text);
    for (size_t i = 0; i < catalog->count; i++) {
        if (!catalog->by_name[i]->changing)
            write_unchanged(text, catalog->by_name[i]);
    }
    for (size_t i = 0; i < catalog->edit_count; i++) {
        const kt_edit *edit = &catalog->edits[i];
        kt_catalog_line_write(text, edit->draft ? edit->draft : edit->current, !edit->draft);
    }
    catalog->writing = true;
    catalog->turn = turn;
    catalog->job = (kt_job){.run = write_file, .finish = finish_write};
    kt_workers_submit(catalog->broker->syncers, &catalog->job);
}

static void take_turns(kt_catalog *catalog)
{
    while (!catalog->writing && !TAILQ_EMPTY(&catalog->waiting)) {
        kt_turn *turn = TAILQ_FIRST(&catalog->waiting);
        TAILQ_REMOVE(&catalog->waiting, turn, link);
        turn->plan(turn->request);
        if (catalog->edit_count)
            start_write(catalog, turn);
        else
            turn->answer(turn->request);
    }
}

/* Edits that are being written take effect all the same. */
static void cancel_turn(kt_request *request, void *context)
{
    (void)request;
    kt_turn *turn = context;
    if (turn->catalog->turn == turn)
        turn->catalog->turn = NULL;
    else
        TAILQ_REMOVE(&turn->catalog->waiting, turn, link);
}

void kt_catalog_change(kt_request *request, kt_change_fn *plan, kt_change_fn *answer)
{
    kt_catalog *catalog = request->broker->catalog;
    kt_turn *turn = kt_arena_alloc(request->arena, 1, sizeof *turn);
    if (!turn) {
        kt_request_disconnect(request, "out of memory");
        return;
    }
    *turn = (kt_turn){.catalog = catalog, .request = request, .plan = plan, .answer = answer};
    kt_request_park(request, cancel_turn, turn);
    TAILQ_INSERT_TAIL(&catalog->waiting, turn, link);
    take_turns(catalog);
}
