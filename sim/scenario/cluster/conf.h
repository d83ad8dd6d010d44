// Reads Slurm's configuration files into lines of Key=Value words, following Include.
#pragma once

#include <string.h>
#include <strings.h>

#include "workloads/file_cache.h"

struct conf_word {
    const char *key, *value;
    struct origin origin;
};

struct conf_line {
    const struct conf_word *words; // at least one
    size_t count;
};

struct conf {
    struct file_cache *file_cache;
    struct arena *arena; // for all the texts
    const char *folder;  // from which a relative Include starts; it is empty or ends with a slash
    const char *cluster_name; // for %c in an Include; NULL until a line gives it
    ARRAY(struct conf_line) lines;
    size_t files;
    uint64_t digest; // of all that was read
};

bool conf_read(struct conf *conf, const char *path, const struct origin *named_at,
               struct error *error);

// What follows the word Include, if the line begins with that; else NULL.
const char *conf_included(const char *line);

static inline bool conf_is(const struct conf_word *word, const char *key)
{
    return strcasecmp(word->key, key) == 0;
}

// The last word with this key, or NULL.
const struct conf_word *conf_find(struct conf_line line, const char *key);

// Both lines' words, those of `later` last.
struct conf_line conf_join(struct conf_line earlier, struct conf_line later, struct arena *arena);

// These leave the result alone if there is no such key.
const char *conf_text(struct conf_line line, const char *key, const char *otherwise);
bool conf_count(struct conf_line line, const char *key, int64_t *count, struct error *error);
bool conf_memory(struct conf_line line, const char *key, int64_t *bytes, struct error *error);
bool conf_limit(struct conf_line line, const char *key, int64_t *limit, struct error *error);

static inline bool conf_says_yes(struct conf_line line, const char *key)
{
    const char *text = conf_text(line, key, "");
    return strcasecmp(text, "yes") == 0 || strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
}
