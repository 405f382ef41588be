#include "tools/size/skew.h"

#include "base/error.h"
#include "base/text.h"
#include "tools/size/plan.h"

#include <kt/partitioner.h>

#include <stdlib.h>
#include <string.h>

enum {
    /* With fewer records a partition, chance alone makes some a third busier than the mean. */
    TELLING_RECORDS = 50,
};

static void show_key(kt_bytes key, kt_size_key *out)
{
    static const char more[] = "...";
    kt_shown shown = kt_show((kt_span){key.data, key.len});
    size_t len = strlen(shown.text);
    bool cut = len >= sizeof out->shown;
    if (cut)
        for (len = sizeof out->shown - sizeof more; !kt_utf8_valid(shown.text, len);)
            len--;
    memcpy(out->shown, shown.text, len);
    memcpy(out->shown + len, cut ? more : "", cut ? sizeof more : 1);
}

static void rank_key(kt_size_keys *keys, kt_bytes key, uint64_t records, int32_t partition)
{
    size_t place = keys->top_count;
    while (place > 0 && keys->top[place - 1].records < records)
        place--;
    if (place == KT_SIZE_TOP_KEYS)
        return;
    if (keys->top_count < KT_SIZE_TOP_KEYS)
        keys->top_count++;
    kt_size_key *entry = &keys->top[place];
    memmove(entry + 1, entry, (keys->top_count - 1 - place) * sizeof *entry);
    *entry = (kt_size_key){.records = records, .partition = partition};
    show_key(key, entry);
}

static void remark(kt_size_findings *f)
{
    const kt_size_keys *keys = &f->keys;
    if (keys->records < (uint64_t)f->plan.recommended * TELLING_RECORDS) {
        kt_size_add_note(f, "small_key_sample",
                         "In a sample this small, skew may be chance. Give %d lines or more.",
                         f->plan.recommended * TELLING_RECORDS);
        return;
    }

    double rate = kt_size_partition_rate(f);
    double per_record = f->target / (double)keys->records;
    double hottest_key = (double)keys->top[0].records * per_record;
    double busiest = (double)keys->records_in[keys->busiest] * per_record;
    if (hottest_key > rate)
        kt_size_add_note(f, "hot_key",
                         "Key '%s' alone would bring %s, and a partition carries %s. No count of "
                         "partitions helps: split that key.",
                         keys->top[0].shown, kt_figure_rate(hottest_key, f->unit).text,
                         kt_figure_rate(rate, f->unit).text);
    else if (busiest > rate)
        kt_size_add_note(f, "hot_partition",
                         "With these keys partition %d would get %s, and it carries %s. Raise "
                         "--headroom until it fits.",
                         keys->busiest, kt_figure_rate(busiest, f->unit).text,
                         kt_figure_rate(rate, f->unit).text);
}

kt_status kt_size_spread_keys(kt_size_findings *findings, const kt_key_sample *sample,
                              kt_error *err)
{
    int32_t count = findings->plan.recommended, today = findings->current_partitions;
    kt_size_keys *keys = &findings->keys;
    keys->records_in = calloc((size_t)count, sizeof *keys->records_in);
    if (!keys->records_in)
        return kt_fail_nomem(err);
    keys->records = sample->records;
    keys->distinct = sample->count;

    for (size_t i = 0; i < sample->count; i++) {
        kt_bytes key = kt_key_sample_bytes(sample, &sample->keys[i]);
        uint64_t records = sample->keys[i].records;
        int32_t partition = kt_partition_for_key(key, count);
        keys->records_in[partition] += records;
        rank_key(keys, key, records, partition);
        if (today && kt_partition_for_key(key, today) != partition) {
            keys->moved_keys++;
            keys->moved_records += records;
        }
    }
    for (int32_t partition = 0; partition < count; partition++) {
        keys->empty += keys->records_in[partition] == 0;
        if (keys->records_in[partition] > keys->records_in[keys->busiest])
            keys->busiest = partition;
    }
    keys->skew = (double)keys->records_in[keys->busiest] * count / (double)keys->records;
    remark(findings);
    return KT_OK;
}
