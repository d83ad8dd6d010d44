// Reads the plain values that accounts, QOS and reservations have in common. Each function reads
// the value under `key` in `map`, and leaves its result alone if there is none.
#pragma once

#include "base/io/doc.h"
#include "scheduler/accounts.h"

bool key_read_flag(const struct doc *map, const char *key, bool *flag, struct error *error);
bool key_read_duration(const struct doc *map, const char *key, int64_t *duration,
                       struct error *error);
bool key_read_priority(const struct doc *map, const char *key, int64_t *priority,
                       struct error *error);
bool key_read_signed(const struct doc *map, const char *key, int64_t *number, struct error *error);
bool key_read_number(const struct doc *map, const char *key, double *number, struct error *error);
bool key_read_name(const struct doc *map, const char *key, const char **name, struct error *error);
bool key_read_preempt_mode(const struct doc *map, const char *key, enum preempt_mode *mode,
                           struct error *error);

// Reads a list of names, or one text with commas between them, and joins them by '|'. An empty list
// gives NULL.
bool key_read_names(const struct doc *map, const char *key, struct arena *arena, const char **names,
                    struct error *error);

// Copies the name at `cursor` in names that are joined by '|', and moves past it. NULL at the end.
const char *key_next_name(const char **cursor, struct arena *arena);

// Whether this was written in an option such as --set, and not in a file.
static inline bool origin_is_option(struct origin origin)
{
    return origin.line == 0;
}

// The number of entries in a map; 0 for NULL or for anything else.
static inline size_t key_count(const struct doc *map)
{
    return map && map->kind == DOC_MAP ? map->count : 0;
}

// The keys of a map, which may likewise be anything else.
static inline struct names key_names(const struct doc *map)
{
    return NAMES_OF(map ? map->items : NULL, key_count(map));
}

// How a message about an unknown name ends: with the nearest of `known`, or else with the first
// few. It begins with a semicolon, and is empty if none are known.
const char *key_name_hint(struct names known, const char *name, struct arena *arena);
