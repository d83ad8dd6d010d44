// What a waiting job may do depends on more than its request: on its time limit, and on the clock.
// As maintenance draws near, a long job may no longer use those nodes, while a short one still may.
//
// Such a job is queued under a variant of its shape: a shape whose request says what holds for it
// at present. Fitting, backfill and placement then need know nothing of reservations. The job has a
// timer for when that changes, and then moves to another variant, with its place in the queue
// unchanged. A variant that could never run has a rejection, and its jobs are held.
//
// Callers outside the core see only the original shapes. Jobs that need no variant cost nothing.
#pragma once

#include "base/util/heap.h"
#include "scheduler/limits/reservations.h"

struct scheduler;

// How a variant differs from its original. Its shape's `attrs.variant` is its index, plus one.
struct variant {
    struct shape *original;
    const struct bearing *bearings;
    size_t bearing_count;
    const uint8_t *preferred_nodes;  // by node; or NULL
    const struct resource *withheld; // the licences of the reservations that it avoids; or NULL
    uint32_t shape;
};

// What has been worked out for an original shape.
struct shape_variation {
    bool is_known;
    bool varies; // if not, its jobs never need a variant
    relevant_list reservations;
};

// A zeroed table is empty.
struct variants {
    struct intern keys; // numbered as `list`
    ARRAY(struct variant) list;
    ARRAY(struct shape_variation) by_shape;
    ARRAY(int64_t) submit_times; // by ticket; only for jobs whose shapes vary
    struct heap timers;          // of tickets, by when each needs another variant
    bearing_list scratch;
    struct arena arena;
};

void variants_free(struct variants *variants);

// NULL for an original shape.
static inline const struct variant *variant_of(const struct variants *variants,
                                               const struct shape *shape)
{
    if (shape->attrs.variant == 0)
        return NULL;
    return &variants->list.items[shape->attrs.variant - 1];
}

static inline struct shape *shape_original(struct shape *shape)
{
    return shape->original ? shape->original : shape;
}

// Whether a request's `max_switches` lapses. If so, only variants of its shape have it.
static inline bool switches_lapse(const struct request_ext *ext)
{
    return ext->layout.max_switches > 0 && ext->queue.switch_wait != NEVER;
}

// Remembers when a job was submitted, if its variants will depend on that.
void variants_note_submit(struct scheduler *scheduler, uint32_t ticket, int64_t time);

// Gives a job that is about to join the queue its variant for `now`, and sets its timer.
void variants_assign(struct scheduler *scheduler, uint32_t ticket, int64_t now);

// Moves a waiting job to its original shape, or to another variant of that.
void variants_move(struct scheduler *scheduler, uint32_t ticket, const struct shape *shape);

// Moves the jobs whose timers are due. Returns whether any job changed its class.
bool variants_update(struct scheduler *scheduler, int64_t now);

// Whether a job that is submitted now could ever start, as far as reservations go.
bool variants_allow(struct scheduler *scheduler, struct shape *shape, int64_t limit, int64_t now,
                    struct error *why_not);

// When the reservation that confines a job of this shape ends; 0 if none does.
int64_t variants_deadline(const struct scheduler *scheduler, const struct shape *shape,
                          int64_t now);

// variant_shapes.c

// All that sets a variant apart.
struct variant_terms {
    struct shape *original;
    int64_t limit; // as in struct queue_attrs
    bool keeps_switches;
    const bearing_list *bearings;
};

// The shape with these terms, which is made if need be. It is the original if nothing differs.
struct shape *variant_shape_for(struct scheduler *scheduler, const struct variant_terms *terms);

// Appends the names of the reservations that keep a variant's jobs back. False if there are none.
bool variant_describe_reservations(const struct scheduler *scheduler, const struct shape *shape,
                                   struct error *words);
