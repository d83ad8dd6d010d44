#include "workloads/requests/request_parts.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const uint8_t *request_builder_intern_pools(struct request_builder *builder, const uint8_t *pools)
{
    if (!pools)
        return NULL;
    return intern_copy(builder->parts, pools, request_builder_pool_count(builder));
}

const struct label *request_builder_intern_labels(struct request_builder *builder,
                                                  const struct label *labels)
{
    if (!labels)
        return NULL;

    builder->labels.count = 0;
    for (const struct label *label = labels; label->name; label++) {
        struct label copy = {
            .name = intern_text(builder->parts, label->name),
            .value = intern_text(builder->parts, label->value),
        };
        array_push(&builder->labels, copy);
    }

    array_push(&builder->labels, (struct label){0});
    return intern_copy(builder->parts, builder->labels.items,
                       builder->labels.count * sizeof *labels);
}

const struct resource *request_builder_intern_resources(struct request_builder *builder,
                                                        const struct resource *resources)
{
    builder->resources.count = 0;
    for (const struct resource *each = resources; each && each->name; each++) {
        if (each->amount <= 0)
            continue;
        struct resource copy = {
            .name = intern_text(builder->parts, each->name),
            .amount = each->amount,
        };
        array_push(&builder->resources, copy);
    }
    if (builder->resources.count == 0)
        return NULL;

    array_push(&builder->resources, (struct resource){0});
    return intern_copy(builder->parts, builder->resources.items,
                       builder->resources.count * sizeof *resources);
}

uint8_t *pool_set_create(struct request_builder *builder)
{
    return arena_zeroed(&builder->scratch, request_builder_pool_count(builder) + 1, 1);
}

bool pool_set_is_empty(const struct request_builder *builder, const uint8_t *pools)
{
    return !memchr(pools, true, request_builder_pool_count(builder));
}

void alternatives_add_refusal(struct request_builder *builder, struct request_part part,
                              const char *reason)
{
    part.ext.refusal = intern_text(builder->parts, reason);
    array_push(&builder->alternatives, part);
}

void request_builder_warn_once(struct request_builder *builder, enum builder_warning kind,
                               const char *format, ...)
{
    if (builder->warned & kind)
        return;
    builder->warned |= kind;

    struct error message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message.text, sizeof message.text, format, arguments);
    va_end(arguments);
    warn(builder->warnings, "%s", message.text);
}

void request_clear_size(struct request *request)
{
    request->tasks = 1;
    request->nodes = 0;
    request->max_per_node = 0;
    request->cpus = 0;
    request->memory = 0;
    request->gpus = 0;
    request->gpu_busy = 0;
    request->gpu_memory = 0;
}
