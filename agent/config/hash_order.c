#include "agent/config/hash_order.h"

#include "partitioner/java_string.h"

enum {
    FIRST_TABLE = 16,
    LONGEST_CHAIN = 8, /* one more doubles a small table, and makes a tree in a large one */
    LARGE_TABLE = 64
};

uint32_t kt_name_hash(const char *text, bool as_latin1)
{
    if (!as_latin1)
        return kt_java_hash(0, text);
    uint32_t hash = 0;
    for (; *text; text++)
        hash = 31 * hash + (uint8_t)*text;
    return hash;
}

static size_t bucket(kt_hashed entry, size_t table)
{
    return (entry.hash ^ entry.hash >> 16) & (table - 1);
}

static size_t table_size(const kt_hashed *entries, size_t count, bool presized)
{
    size_t table = FIRST_TABLE;
    while (presized && table < count * 4 / 3 + 1)
        table *= 2;
    for (size_t added = 0; added < count; added++) {
        size_t chain = 0;
        for (size_t i = 0; table < LARGE_TABLE && i <= added; i++)
            chain += bucket(entries[i], table) == bucket(entries[added], table);
        if (chain > LONGEST_CHAIN)
            table *= 2;
        if (added + 1 > table / 4 * 3)
            table *= 2;
    }
    return table;
}

void kt_hash_order(kt_hashed *entries, size_t count, bool presized)
{
    size_t table = table_size(entries, count, presized);
    for (size_t i = 1; i < count; i++) {
        kt_hashed entry = entries[i];
        size_t at = i;
        for (; at && bucket(entries[at - 1], table) > bucket(entry, table); at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}
