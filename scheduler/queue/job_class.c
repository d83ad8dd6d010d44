#include "scheduler/queue/job_class.h"

#include "base/util/memory.h"
#include "scheduler/nodes/shape_key.h"

BEGIN_COMPARED_AS_BYTES

// All that decides when and where a shape's jobs start, but for their memory. Texts and lists are
// interned, so their addresses tell them apart.
struct class_key {
    int64_t lone_shape; // the number of a shape that must have a class to itself; else -1
    struct fit_key fit;
    int64_t memory; // 0 unless the table keeps it apart
    const struct shape_limits *limits;
    struct queue_attrs attrs;
    struct partition_attrs partition;
    struct cpu_gpu_count total;
    int64_t slots_by_pool[]; // on an empty node
};

END_COMPARED_AS_BYTES

// Less memory does not always make a chain fit sooner, and a throttle counts the jobs of one shape.
// Memory also counts towards nominal quotas.
static bool needs_own_class(const struct shape *shape)
{
    return shape_next_part(shape) || shape->strategy != STRATEGY_NONE || shape->rejection ||
           shape->attrs.max_running > 0 || shape->charges;
}

static uint32_t find_class_number(struct job_classes *table, const struct shape *shape,
                                  const struct nodes *nodes)
{
    bool is_lone = needs_own_class(shape);
    size_t pools = is_lone ? 0 : nodes->catalog->cluster->pools.count;
    size_t size = sizeof(struct class_key) + pools * sizeof(int64_t);
    struct class_key *key = memory_zeroed(1, size);
    *key = (struct class_key){
        .lone_shape = is_lone ? (int64_t)shape->number : -1,
        .fit = shape_fit_key(shape),
        .memory = table->keeps_memory_apart ? shape->memory : 0,
        .limits = shape->limits,
        .attrs = shape->attrs,
        .partition = shape->partition,
        .total = shape->total,
    };

    // Checkpoints matter only once a job runs.
    key->attrs.checkpoint = (struct checkpoint){0};
    for (size_t pool = 0; pool < pools; pool++) {
        int64_t slots = avail_slots(&nodes->empty_by_pool[pool], shape);
        key->slots_by_pool[pool] = min_i64(slots, shape->tasks);
    }

    uint32_t number = intern_add(&table->keys, key, size);
    free(key);
    return number;
}

void job_classes_add(struct job_classes *table, struct shape *shape, const struct nodes *nodes)
{
    uint32_t number = find_class_number(table, shape, nodes);
    if (number == table->classes.count) {
        struct job_class added = {.number = number, .smallest = shape, .largest = shape};
        array_push(&table->classes, arena_copy(&table->arena, &added, sizeof added));
    }

    struct job_class *job_class = table->classes.items[number];
    if (shape->memory < job_class->smallest->memory)
        job_class->smallest = shape;
    if (shape->memory > job_class->largest->memory)
        job_class->largest = shape;
    shape->job_class = job_class;
}

void job_classes_free(struct job_classes *table)
{
    intern_free(&table->keys);
    array_free(&table->classes);
    arena_free(&table->arena);
}
