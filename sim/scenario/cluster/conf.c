#include "sim/scenario/cluster/conf.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

#include "base/util/bytes.h"
#include "workloads/sbatch/slurm_syntax.h"

enum { DEEPEST_INCLUDE = 16, MAX_FILES = 1000 };

static bool read_file(struct conf *conf, const char *path, const struct origin *named_at, int depth,
                      struct error *error);

// Takes the next line, with those that continue it, and without comments.
static void take_line(const char **cursor, size_t *number, byte_array *line)
{
    line->count = 0;
    for (bool goes_on = true; goes_on && **cursor; *cursor = strchr(*cursor, '\n') + 1, ++*number) {
        const char *end = *cursor;
        while (*end != '\n' && (*end != '#' || (end > *cursor && end[-1] == '\\')))
            end++;
        while (end > *cursor && strchr(" \t", end[-1]))
            end--;
        goes_on = end > *cursor && end[-1] == '\\';
        bytes_append(line, *cursor, (size_t)(end - *cursor) - goes_on);
    }
}

static bool add_line(struct conf *conf, const char *next, struct origin origin, struct error *error)
{
    ARRAY(struct conf_word) words = {0};
    bool is_sound = true;
    while (is_sound && *(next += strspn(next, " \t"))) {
        size_t length = strcspn(next, "= \t");
        const char *key = arena_copy(conf->arena, next, length);
        next += length + strspn(next + length, " \t");
        is_sound =
            *next == '=' ||
            fail_at(error, origin, "'%.80s' has no value; Slurm's settings are Key=Value", key);
        next += is_sound;
        // "Key= Other=1" has an empty value, and "Key = 1" has not.
        const char *spaced = next + strspn(next, " \t");
        next = spaced[strcspn(spaced, "= \t")] == '=' ? next : spaced;
        bool is_quoted = *next == '"';
        length = strcspn(next += is_quoted, is_quoted ? "\"" : " \t");
        array_push(&words, (struct conf_word){key, arena_copy(conf->arena, next, length), origin});
        next += length + (next[length] == '"');
    }
    for (size_t index = 0; index < words.count; index++)
        if (conf_is(&words.items[index], "ClusterName"))
            conf->cluster_name = words.items[index].value;
    if (words.count > 0)
        array_push(&conf->lines, (struct conf_line){arena_copy(conf->arena, words.items,
                                                               words.count * sizeof *words.items),
                                                    words.count});
    array_free(&words);
    return is_sound;
}

// The files of a site are often copied into one folder, with or without their subfolders. So the
// path is tried from there with ever fewer of its parts, and only then as an absolute one.
static const char *find_included(const struct conf *conf, const char *name)
{
    for (const char *tail = name; *(tail += strspn(tail, "/")); tail += strcspn(tail, "/")) {
        const char *path = arena_format(conf->arena, "%s%s", conf->folder, tail);
        if (access(path, F_OK) == 0)
            return path;
    }
    return *name == '/' && access(name, F_OK) == 0 ? arena_text(conf->arena, name) : NULL;
}

// Replaces each %c.
static const char *with_cluster_name(const char *name, const char *cluster, struct arena *arena)
{
    byte_array whole = {0};
    for (const char *mark; (mark = strstr(name, "%c")); name = mark + strlen("%c")) {
        bytes_append(&whole, name, (size_t)(mark - name));
        bytes_append(&whole, cluster, strnlen(cluster, NAME_MAX));
    }
    bytes_put(&whole, name);
    const char *copy = arena_text(arena, whole.items);
    array_free(&whole);
    return copy;
}

static const char *in_lower_case(const char *text, struct arena *arena)
{
    char *copy = arena_text(arena, text);
    for (char *letter = copy; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return copy;
}

static bool include(struct conf *conf, const char *written, struct origin origin, int depth,
                    struct error *error)
{
    if (depth == DEEPEST_INCLUDE || ++conf->files > MAX_FILES)
        return fail_at(
            error, origin,
            "Include goes over %d deep, or to over 1,000 files; does a file include itself?",
            DEEPEST_INCLUDE);
    if (strstr(written, "%c") && !conf->cluster_name)
        return fail_at(error, origin,
                       "%%c stands for the cluster's name; put ClusterName before this Include");
    const char *cluster = conf->cluster_name ? conf->cluster_name : "";
    const char *name = with_cluster_name(written, cluster, conf->arena);
    const char *path = find_included(conf, name);
    if (!path) { // Slurm keeps a cluster's name in lower case
        cluster = in_lower_case(cluster, conf->arena);
        path = find_included(conf, with_cluster_name(written, cluster, conf->arena));
    }
    if (path)
        return read_file(conf, path, &origin, depth + 1, error);
    if (strchr(name, '*'))
        return fail_at(error, origin,
                       "Slurm takes no pattern such as %.200s in an Include; name each file", name);
    return fail_at(error, origin,
                   "the included file %.200s is missing; put it beside slurm.conf, or remove the "
                   "Include if it says nothing of nodes, partitions or scheduling",
                   name);
}

static bool read_file(struct conf *conf, const char *path, const struct origin *named_at, int depth,
                      struct error *error)
{
    const struct text *text = file_cache_text(conf->file_cache, path, named_at, error);
    if (!text)
        return false;
    conf->digest = mix64(conf->digest ^ text_checksum(text));
    byte_array line = {0};
    bool read = true;
    size_t number = 1;
    for (const char *next = text->bytes; read && *next;) {
        struct origin origin = {path, number};
        take_line(&next, &number, &line);
        const char *start = line.items + strspn(line.items, " \t");
        const char *included = conf_included(start);
        read = included ? include(conf, included, origin, depth, error)
                        : add_line(conf, start, origin, error);
    }
    array_free(&line);
    return read;
}

const char *conf_included(const char *line)
{
    if (strncasecmp(line, "include", strlen("include")) != 0)
        return NULL;
    line += strlen("include");
    size_t blanks = strspn(line, " \t");
    return blanks ? line + blanks : NULL;
}

bool conf_read(struct conf *conf, const char *path, const struct origin *named_at,
               struct error *error)
{
    conf->folder = arena_copy(conf->arena, path, (size_t)(basename(path) - path));
    return read_file(conf, path, named_at, 0, error);
}

const struct conf_word *conf_find(struct conf_line line, const char *key)
{
    while (line.count > 0)
        if (conf_is(&line.words[--line.count], key))
            return &line.words[line.count];
    return NULL;
}

struct conf_line conf_join(struct conf_line earlier, struct conf_line later, struct arena *arena)
{
    struct conf_word *words = arena_zeroed(arena, earlier.count + later.count, sizeof *words);
    size_t count = 0;
    for (size_t index = 0; index < earlier.count; index++)
        if (!conf_find(later, earlier.words[index].key))
            words[count++] = earlier.words[index];
    for (size_t index = 0; index < later.count; index++)
        words[count++] = later.words[index];
    return (struct conf_line){words, count};
}

const char *conf_text(struct conf_line line, const char *key, const char *otherwise)
{
    const struct conf_word *word = conf_find(line, key);
    return word ? word->value : otherwise;
}

bool conf_count(struct conf_line line, const char *key, int64_t *count, struct error *error)
{
    const struct conf_word *word = conf_find(line, key);
    if (!word || slurm_count(word->value, count))
        return true;
    // Weights go up to 32 bits.
    bool is_large = *word->value && !word->value[strspn(word->value, "0123456789")];
    *count = is_large ? min_i64(strtoll(word->value, NULL, 10), UINT32_MAX) : 0;
    return is_large || strcasecmp(word->value, "UNLIMITED") == 0 ||
           strcasecmp(word->value, "INFINITE") == 0 ||
           fail_at(error, word->origin, "%s=%.80s: Slurm takes a plain number here%s", word->key,
                   word->value, strcasestr(key, "mem") ? ", of MiB, such as 65536" : "");
}

bool conf_memory(struct conf_line line, const char *key, int64_t *bytes, struct error *error)
{
    int64_t mebibytes = *bytes / MIB;
    bool read = conf_count(line, key, &mebibytes, error);
    *bytes = min_i64(mebibytes * MIB, MEMORY_MAX);
    return read;
}

bool conf_limit(struct conf_line line, const char *key, int64_t *limit, struct error *error)
{
    const struct conf_word *word = conf_find(line, key);
    return !word || strcasecmp(word->value, "NONE") == 0 || slurm_limit(word->value, limit) ||
           fail_at(error, word->origin, "%s=%.80s is no time; write minutes, or D-HH:MM:SS",
                   word->key, word->value);
}
