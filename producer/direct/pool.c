#include "producer/direct/pool.h"

#include <pthread.h>
#include <stdlib.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(at, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(at, size) ((void)0)
#endif

#define LEAST_ROOM ((size_t)128)
#define GRADES 9
#define WORKBENCH_KEPT ((size_t)4 << 20)

_Static_assert(LEAST_ROOM << (GRADES - 1) == KT_TILE_MOST, "the grades end at the largest tile");

struct kt_pool {
    pthread_mutex_t lock;
    kt_tile *idle[GRADES];
    size_t footprint;
    size_t limit;
    kt_workbench bench;
};

static size_t room_of(unsigned grade)
{
    return (LEAST_ROOM << grade) + KT_TILE_SPARE;
}

static size_t size_of(unsigned grade)
{
    return sizeof(kt_tile) + room_of(grade);
}

static unsigned grade_for(size_t wanted)
{
    unsigned grade = 0;
    while (grade + 1 < GRADES && room_of(grade + 1) - room_of(grade + 1) / 8 <= wanted)
        grade++;
    return grade;
}

static void free_tiles(kt_tile *tiles)
{
    for (kt_tile *next; tiles; tiles = next) {
        next = tiles->next;
        free(tiles);
    }
}

static void push(kt_tile **list, kt_tile *tile)
{
    tile->next = *list;
    *list = tile;
}

static kt_tile *pop(kt_tile **list)
{
    kt_tile *tile = *list;
    if (tile)
        *list = tile->next;
    return tile;
}

kt_pool *kt_pool_new(size_t limit)
{
    kt_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pool->limit = limit;
    return pool;
}

void kt_pool_free(kt_pool *pool)
{
    if (!pool)
        return;
    for (unsigned grade = 0; grade < GRADES; grade++)
        free_tiles(pool->idle[grade]);
    kt_codecs_free(&pool->bench.codecs);
    kt_buffer_free(&pool->bench.plain);
    kt_buffer_free(&pool->bench.packed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

/* Idle tiles of sizes that are no longer asked for make way for those that are. */
static kt_tile *evict(kt_pool *pool)
{
    kt_tile *evicted = NULL;
    for (unsigned grade = GRADES; grade-- > 0;) {
        while (pool->footprint > pool->limit && pool->idle[grade]) {
            push(&evicted, pop(&pool->idle[grade]));
            pool->footprint -= size_of(grade);
        }
    }
    return evicted;
}

static kt_tile *allocate(kt_pool *pool, unsigned grade)
{
    kt_tile *tile = malloc(size_of(grade));
    if (!tile)
        return NULL;
    pthread_mutex_lock(&pool->lock);
    pool->footprint += size_of(grade);
    kt_tile *evicted = evict(pool);
    pthread_mutex_unlock(&pool->lock);
    free_tiles(evicted);
    return tile;
}

kt_tile *kt_pool_take(kt_pool *pool, size_t wanted)
{
    unsigned grade = grade_for(wanted);
    pthread_mutex_lock(&pool->lock);
    kt_tile *tile = pop(&pool->idle[grade]);
    pthread_mutex_unlock(&pool->lock);
    if (!tile && !(tile = allocate(pool, grade)))
        return NULL;
    uint8_t *start = (uint8_t *)(tile + 1), *end = start + room_of(grade);
    ASAN_UNPOISON_MEMORY_REGION(start, room_of(grade));
    *tile = (kt_tile){.start = start, .at = start, .floor = end, .end = end};
    return tile;
}

void kt_pool_give(kt_pool *pool, kt_tile *tiles)
{
    if (!tiles)
        return;
    pthread_mutex_lock(&pool->lock);
    for (kt_tile *tile; (tile = pop(&tiles));) {
        size_t room = (size_t)(tile->end - (uint8_t *)(tile + 1));
        ASAN_POISON_MEMORY_REGION(tile + 1, room);
        push(&pool->idle[grade_for(room)], tile);
    }
    kt_tile *evicted = evict(pool);
    pthread_mutex_unlock(&pool->lock);
    free_tiles(evicted);
}

size_t kt_pool_footprint(kt_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    size_t footprint = pool->footprint;
    pthread_mutex_unlock(&pool->lock);
    return footprint;
}

kt_workbench *kt_pool_workbench(kt_pool *pool)
{
    return &pool->bench;
}

static void clear(kt_buffer *buffer)
{
    if (buffer->capacity > WORKBENCH_KEPT)
        kt_buffer_free(buffer);
    kt_buffer_clear(buffer);
}

void kt_workbench_clear(kt_workbench *bench)
{
    clear(&bench->plain);
    clear(&bench->packed);
}
