#include "scheduler/policies/cycle_open_nodes.h"

void open_nodes_begin(struct open_nodes *open, const struct nodes *nodes)
{
    const struct cluster *cluster = nodes->catalog->cluster;
    open->nodes = nodes;
    open->open_count = nodes->count;
    overlay_begin(&open->overlay, &nodes->free);

    open->pools.count = 0;
    for (size_t pool = 0; pool < cluster->pools.count; pool++)
        array_push(&open->pools,
                   (struct open_pool){.open_count = cluster->pools.items[pool].nodes});
}

void open_nodes_free(struct open_nodes *open)
{
    array_free(&open->pools);
    overlay_free(&open->overlay);
}

static void show_closed_pools(struct open_nodes *open)
{
    for (uint32_t node = view_first(&open->nodes->free); node < open->nodes->count;
         node = view_next(&open->nodes->free, node)) {
        if (open->pools.items[open->nodes->avail[node].pool].is_shown_open)
            overlay_close(&open->overlay, node);
    }
    for (size_t pool = 0; pool < open->pools.count; pool++)
        open->pools.items[pool].is_shown_open = false;
}

const struct avail_view *open_nodes_view(struct open_nodes *open, const struct shape *shape)
{
    bool has_open_pool = false;
    bool is_shown_wrongly = false;
    for (const struct shape *part = shape; part; part = shape_next_part(part)) {
        for (size_t pool = 0; pool < open->pools.count; pool++) {
            if (!part->suits_pool[pool])
                continue;
            has_open_pool |= open->pools.items[pool].open_count > 0;
            is_shown_wrongly |= open->pools.items[pool].is_shown_open;
        }
    }

    if (!has_open_pool)
        return NULL;
    if (is_shown_wrongly)
        show_closed_pools(open);
    return &open->overlay.view;
}

static void close_hosts(struct open_nodes *open, const uint8_t *hosts)
{
    for (uint32_t node = view_first(&open->nodes->free); node < open->nodes->count;
         node = view_next(&open->nodes->free, node)) {
        if (!hosts[node] || open->overlay.overrides[node])
            continue;

        struct open_pool *pool = &open->pools.items[open->nodes->avail[node].pool];
        if (pool->open_count == 0)
            continue;
        overlay_close(&open->overlay, node);
        pool->open_count--;
        open->open_count--;
    }
}

// `is_wanted` is by pool, or NULL for all.
static void close_pools(struct open_nodes *open, const uint8_t *is_wanted)
{
    for (size_t index = 0; index < open->pools.count; index++) {
        struct open_pool *pool = &open->pools.items[index];
        if (pool->open_count == 0 || (is_wanted && !is_wanted[index]))
            continue;

        open->open_count -= pool->open_count;
        *pool = (struct open_pool){.is_shown_open = true};
    }
}

bool open_nodes_close_for(struct open_nodes *open, const struct shape *shape)
{
    for (const struct shape *option = shape; option; option = option->alternative) {
        if (shape_names_hosts(option))
            close_hosts(open, shape_allowed_nodes(option));
        else
            close_pools(open, option->partition.pools);
    }
    return open->open_count > 0;
}
