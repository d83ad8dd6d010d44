// Parses the syntax of Slurm's configuration files into lines of Key=Value pairs. It drops
// comments, joins continued lines and follows Include. As in Slurm, the case of a key is ignored.
#pragma once

#include <string.h>
#include <strings.h>

#include "workloads/file_cache.h"

struct conf_pair {
    const char *key;
    const char *value;
    struct origin origin;
};

// A line of a file has at least one pair. A line that was put together otherwise may have none.
struct conf_line {
    const struct conf_pair *pairs;
    size_t count;
};

// One configuration file, with all that it includes.
struct conf_file {
    // The caller sets these.
    struct file_cache *files;
    struct arena *arena;      // for all texts and pairs
    const char *cluster_name; // what %c in an Include stands for; NULL until ClusterName gives it

    const char *folder; // where a relative Include starts; it is empty or ends with a slash
    ARRAY(struct conf_line) lines;
    size_t include_count;
    uint64_t checksum; // of all the files that were read
};

// Reads the file at `path`. The caller frees `lines`, even after a failure.
bool conf_read(struct conf_file *conf, const char *path, struct error *error);

// Reads the records that `scontrol show` prints, each as one line. `first_key` begins a record.
bool conf_read_scontrol(struct conf_file *conf, const char *path, const char *first_key,
                        struct error *error);

// Returns the text of a file, and counts it in the checksum; or NULL with an error. `named_at` may
// be NULL.
const struct text *conf_load(struct conf_file *conf, const char *path,
                             const struct origin *named_at, struct error *error);

// Returns what follows the word Include, or NULL if the line does not begin with that word.
const char *conf_include_path(const char *line);

static inline bool conf_key_is(const struct conf_pair *pair, const char *key)
{
    return strcasecmp(pair->key, key) == 0;
}

// Whether a line of a file begins with this key, which tells what the line describes.
static inline bool conf_starts_with(struct conf_line line, const char *key)
{
    return conf_key_is(&line.pairs[0], key);
}

// Returns the last pair with this key, or NULL.
const struct conf_pair *conf_find(struct conf_line line, const char *key);

// Returns a line in `arena` with the pairs of `defaults` whose keys `line` lacks, and then those of
// `line`.
struct conf_line conf_merge(struct conf_line defaults, struct conf_line line, struct arena *arena);

// Returns the value of the key, or `otherwise` if the line lacks it.
const char *conf_text(struct conf_line line, const char *key, const char *otherwise);

// Returns the items of a value that is a list, such as bf_window=60,bf_continue, as a line of pairs
// in `arena`. An item without a value gets the value 1.
struct conf_line conf_list(struct conf_line line, const char *key, struct arena *arena);

// Whether the key is there, with the value YES, TRUE or 1.
bool conf_is_yes(struct conf_line line, const char *key);

// Reads a whole number; UNLIMITED and INFINITE give 0. This and the next two functions leave their
// result alone if the line lacks the key.
bool conf_count(struct conf_line line, const char *key, int64_t *count, struct error *error);

// Reads a number of MiB, as bytes.
bool conf_memory(struct conf_line line, const char *key, int64_t *bytes, struct error *error);

// Reads a time limit. NONE also leaves the result alone.
bool conf_limit(struct conf_line line, const char *key, int64_t *limit, struct error *error);

// A key of a line, and where its number is to go.
struct conf_target {
    const char *key;
    bool (*read)(struct conf_line line, const char *key, int64_t *number, struct error *error);
    int64_t *number;
};

// Reads each target in turn, so that of two keys for one number the later wins.
bool conf_read_targets(struct conf_line line, const struct conf_target *targets, size_t count,
                       struct error *error);
