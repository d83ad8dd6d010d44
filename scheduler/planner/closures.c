#include "scheduler/planner/closures.h"

#include "base/util/sort.h"

static void add_windows(struct closures *closures, size_t number, int64_t now)
{
    const struct reservation *reservation = &closures->table->cluster->reservations[number];
    const uint8_t *nodes = closures->table->nodes[number];
    if (reservation->is_magnetic || reservation->is_flexible || !nodes)
        return;

    struct window window = reservation_window(reservation, now);
    for (int added = 0; added < CLOSURES_FORESEEN && window.from != NEVER;) {
        if (window.from > now) {
            array_push(&closures->list, (struct closure){.window = window, .nodes = nodes});
            added++;
        }
        if (window.to == NEVER)
            break;
        window = reservation_window(reservation, window.to);
    }
}

static int compare_windows(const void *left, const void *right)
{
    struct window a = ((const struct closure *)left)->window;
    struct window b = ((const struct closure *)right)->window;
    if (a.from != b.from)
        return a.from < b.from ? -1 : 1;
    return (a.to > b.to) - (a.to < b.to);
}

void closures_update(struct closures *closures, int64_t now)
{
    if (now < closures->first_from)
        return;

    closures->list.count = 0;
    closures->first_from = NEVER;
    size_t count = closures->table ? closures->table->cluster->reservation_count : 0;
    for (size_t number = 0; number < count; number++)
        add_windows(closures, number, now);
    if (closures->list.count == 0)
        return;

    array_sort(&closures->list, compare_windows);
    closures->first_from = closures->list.items[0].window.from;
}

void closures_free(struct closures *closures)
{
    array_free(&closures->list);
}
