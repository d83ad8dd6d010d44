#include "loadgen/run/list_walk.h"

enum { MAX_PAGES = 10000 };

// Jobs come last. So when a list shows that a job has ended, its pods have been looked at, and the
// time at which the list ends is as close as can be to what it says of the jobs.
static const enum collection ORDER[COLLECTIONS] = {COLLECTION_EVENTS, COLLECTION_PODS,
                                                   COLLECTION_JOBS};

// Returns false if no collection is left.
static bool enter_next_collection(struct list_walk *walk)
{
    for (size_t place = 0; place < COLLECTIONS; place++) {
        if (walk->wants[ORDER[place]]) {
            walk->collection = ORDER[place];
            walk->wants[walk->collection] = false;
            return true;
        }
    }
    return false;
}

struct list_walk list_walk_begin(bool with_pods, bool with_events)
{
    struct list_walk walk = {
        .wants = {[COLLECTION_JOBS] = true,
                  [COLLECTION_PODS] = with_pods,
                  [COLLECTION_EVENTS] = with_events},
    };
    enter_next_collection(&walk);
    return walk;
}

void list_walk_free(struct list_walk *walk)
{
    array_free(&walk->page);
    for (size_t collection = 0; collection < COLLECTIONS; collection++)
        array_free(&walk->versions[collection]);
}

enum walk_step list_walk_advance(struct list_walk *walk, const struct target *target,
                                 struct span envelope)
{
    if (!target_has_pods(target))
        return WALK_DONE;

    struct list_page page = target->api->pods->read_page(envelope);
    skim_text(page.next, &walk->page);
    walk->pages_read++;
    if (walk->page.count > 0)
        return walk->pages_read < MAX_PAGES ? WALK_GOES_ON : WALK_ENDLESS;

    skim_text(page.version, &walk->versions[walk->collection]);
    return enter_next_collection(walk) ? WALK_GOES_ON : WALK_DONE;
}
