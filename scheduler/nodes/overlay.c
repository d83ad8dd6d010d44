#include "scheduler/nodes/overlay.h"

void overlay_show(struct overlay *overlay, uint32_t node, const struct node_avail *room)
{
    if (!overlay->seen[node])
        array_push(&overlay->changed, node);
    overlay->seen[node] = room;
}

void overlay_begin(struct overlay *overlay, const struct avail_view *base)
{
    if (!overlay->seen) {
        overlay->seen = arena_zeroed(&overlay->arena, base->count, sizeof *overlay->seen);
        overlay->own = arena_zeroed(&overlay->arena, base->count, sizeof *overlay->own);
    }
    while (overlay->changed.count > 0)
        overlay->seen[array_pop(&overlay->changed)] = NULL;
    for (uint32_t node = 0; base->reduced && node < base->count; node++)
        if (base->reduced[node])
            overlay_show(overlay, node, base->reduced[node]);
    overlay->view = *base;
    overlay->view.reduced = overlay->seen;
}

void overlay_free(struct overlay *overlay)
{
    array_free(&overlay->changed);
    arena_free(&overlay->arena);
}

struct node_avail *overlay_room(struct overlay *overlay, uint32_t node)
{
    if (!overlay->own[node]) {
        struct node_avail room = avail_clone(&overlay->view.rooms[node], &overlay->arena);
        overlay->own[node] = arena_copy(&overlay->arena, &room, sizeof room);
    }
    if (overlay->seen[node] != overlay->own[node]) {
        avail_copy(overlay->own[node], view_room(&overlay->view, node));
        overlay_show(overlay, node, overlay->own[node]);
    }
    return overlay->own[node];
}
