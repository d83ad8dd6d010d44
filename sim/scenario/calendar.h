// Ties a scenario's clock to the calendar, so that any of its times may be written as a date. If a
// date or a daily cycle of arrivals needs a start and the scenario gives none, the start is taken
// from its dated traces. With a snapshot, it is that one's moment.
#pragma once

#include "workloads/mix.h"

struct calendar {
    const struct time_zone *zone; // of the first stream that names one; or NULL
    bool starts_from_snapshot;
    int64_t start; // the date of time 0; NEVER while it is unknown

    const struct doc_item *streams;
    size_t stream_count;
    struct file_cache *files;
    struct arena *arena;
};

// The calendar borrows from the scenario's tree, and has nothing to free.
bool calendar_open(struct calendar *calendar, const struct doc *root, struct file_cache *files,
                   struct arena *arena, struct error *error);

// Replaces `*root` by a tree in which each date of a job or a pool, and of `until` and `warmup`,
// has become the seconds since the start.
bool calendar_resolve(struct calendar *calendar, const struct doc **root, struct error *error);

// Does the same to `at` and `until` in one map. Those may lie before the start.
bool calendar_resolve_window(struct calendar *calendar, const struct doc **map,
                             struct error *error);

// If the start is unknown, sets it to the first date of the traces, if they have dates.
bool calendar_seek_start(struct calendar *calendar, struct error *error);

// Makes a mix of only those streams that replay a trace.
bool calendar_trace_streams(const struct calendar *calendar, struct mix *mix, struct error *error);

// Reads a date in the calendar's zone. NEVER if the text is none, or is NULL.
int64_t calendar_date(const struct calendar *calendar, const char *text);
