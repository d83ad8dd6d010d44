#include "scheduler/nodes/overlay.h"

void overlay_begin(struct overlay *overlay, const struct avail_view *beneath)
{
    if (!overlay->overrides) {
        struct arena *arena = &overlay->arena;
        overlay->overrides = arena_zeroed(arena, beneath->count, sizeof *overlay->overrides);
        overlay->copies = arena_zeroed(arena, beneath->count, sizeof *overlay->copies);
    }

    for (size_t index = 0; index < overlay->changed.count; index++)
        overlay->overrides[overlay->changed.items[index]] = NULL;
    overlay->changed.count = 0;

    // A view has only one layer of overrides, so those beneath are taken over.
    if (beneath->overrides) {
        for (uint32_t node = view_first(beneath); node < beneath->count;
             node = view_next(beneath, node)) {
            if (beneath->overrides[node])
                overlay_set(overlay, node, beneath->overrides[node]);
        }
    }

    overlay->view = *beneath;
    overlay->view.overrides = overlay->overrides;
}

void overlay_free(struct overlay *overlay)
{
    array_free(&overlay->changed);
    arena_free(&overlay->arena);
}

struct node_avail *overlay_edit(struct overlay *overlay, uint32_t node)
{
    if (overlay_is_edited(overlay, node))
        return overlay->copies[node];

    if (!overlay->copies[node]) {
        struct node_avail clone = avail_clone(&overlay->view.base[node], &overlay->arena);
        overlay->copies[node] = arena_copy(&overlay->arena, &clone, sizeof clone);
    }

    avail_copy(overlay->copies[node], view_node(&overlay->view, node));
    overlay_set(overlay, node, overlay->copies[node]);
    return overlay->copies[node];
}

void overlay_set(struct overlay *overlay, uint32_t node, const struct node_avail *avail)
{
    if (!overlay->overrides[node])
        array_push(&overlay->changed, node);
    overlay->overrides[node] = avail;
}

void overlay_close(struct overlay *overlay, uint32_t node)
{
    static const struct node_avail CLOSED_NODE = {.is_closed = true};
    overlay_set(overlay, node, &CLOSED_NODE);
}
