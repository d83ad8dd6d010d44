#include "scheduler/nodes/overlay.h"

void sketch_show(struct sketch *sketch, uint32_t node, const struct room *room)
{
    if (!sketch->seen[node])
        array_push(&sketch->changed, node);
    sketch->seen[node] = room;
}

void sketch_begin(struct sketch *sketch, const struct view *base)
{
    if (!sketch->seen) {
        sketch->seen = arena_zeroed(&sketch->arena, base->count, sizeof *sketch->seen);
        sketch->own = arena_zeroed(&sketch->arena, base->count, sizeof *sketch->own);
    }
    while (sketch->changed.count > 0)
        sketch->seen[array_pop(&sketch->changed)] = NULL;
    for (uint32_t node = 0; base->reduced && node < base->count; node++)
        if (base->reduced[node])
            sketch_show(sketch, node, base->reduced[node]);
    sketch->view = *base;
    sketch->view.reduced = sketch->seen;
}

void sketch_free(struct sketch *sketch)
{
    array_free(&sketch->changed);
    arena_free(&sketch->arena);
}

struct room *sketch_room(struct sketch *sketch, uint32_t node)
{
    if (!sketch->own[node]) {
        struct room room = room_clone(&sketch->view.rooms[node], &sketch->arena);
        sketch->own[node] = arena_copy(&sketch->arena, &room, sizeof room);
    }
    if (sketch->seen[node] != sketch->own[node]) {
        room_copy(sketch->own[node], view_room(&sketch->view, node));
        sketch_show(sketch, node, sketch->own[node]);
    }
    return sketch->own[node];
}
