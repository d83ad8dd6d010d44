#include "sim/scenario/cluster/conf_parser.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

#include "base/util/bytes.h"
#include "workloads/sbatch/slurm_syntax.h"

enum { MAX_INCLUDE_DEPTH = 16, MAX_INCLUDES = 1000 };

#define BLANKS " \t"

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

// Returns the length of the physical line at `start`, without its comment and its last blanks.
static size_t content_length(const char *start)
{
    size_t length = 0;
    while (start[length] != '\n') {
        bool is_escaped = length > 0 && start[length - 1] == '\\';
        if (start[length] == '#' && !is_escaped)
            break;
        length++;
    }

    while (length > 0 && strchr(BLANKS, start[length - 1]))
        length--;
    return length;
}

// Puts the line at `*cursor` into `line`, joined with the lines that a backslash continues it on.
// Moves `*cursor` and `*line_number` past them all.
static void take_logical_line(const char **cursor, size_t *line_number, byte_array *line)
{
    line->count = 0;
    bool continues = true;
    while (continues && **cursor) {
        const char *start = *cursor;
        size_t length = content_length(start);
        continues = length > 0 && start[length - 1] == '\\';
        if (continues)
            length--;
        bytes_append(line, start, length);

        *cursor = strchr(start, '\n') + 1;
        *line_number += 1;
    }
}

// Takes the value that follows an equals sign, and moves `*cursor` past it.
static const char *take_value(const char **cursor, struct arena *arena)
{
    // In "Key= Other=1" the value is empty, but in "Key = 1" it is the word after the blanks.
    const char *start = skip_blanks(*cursor);
    bool next_word_is_key = start[strcspn(start, "=" BLANKS)] == '=';
    if (next_word_is_key)
        start = *cursor;

    const char *terminators = BLANKS;
    if (*start == '"') {
        terminators = "\"";
        start++;
    }
    size_t length = strcspn(start, terminators);

    *cursor = start + length;
    if (**cursor == '"')
        *cursor += 1;
    return arena_copy(arena, start, length);
}

// Takes the key and value at `*cursor`, and moves that to the next pair or to the end of the text.
static bool take_pair(const char **cursor, struct conf_pair *pair, struct arena *arena,
                      struct error *error)
{
    size_t key_length = strcspn(*cursor, "=" BLANKS);
    pair->key = arena_copy(arena, *cursor, key_length);
    const char *next = skip_blanks(*cursor + key_length);
    if (*next != '=')
        return fail_at(error, pair->origin, "'%.80s' has no value; Slurm's settings are Key=Value",
                       pair->key);

    next++;
    pair->value = take_value(&next, arena);
    *cursor = skip_blanks(next);
    return true;
}

// `text` is a logical line that does not begin with a blank.
static bool add_line(struct conf_file *conf, const char *text, struct origin origin,
                     struct error *error)
{
    ARRAY(struct conf_pair) pairs = {0};
    while (*text) {
        struct conf_pair pair = {.origin = origin};
        if (!take_pair(&text, &pair, conf->arena, error)) {
            array_free(&pairs);
            return false;
        }
        if (conf_key_is(&pair, "ClusterName"))
            conf->cluster_name = pair.value;
        array_push(&pairs, pair);
    }

    if (pairs.count > 0) {
        struct conf_line line = {
            .pairs = arena_copy(conf->arena, pairs.items, pairs.count * sizeof *pairs.items),
            .count = pairs.count,
        };
        array_push(&conf->lines, line);
    }
    array_free(&pairs);
    return true;
}

// Returns the path of an included file, or NULL. A site's files are often copied into one folder,
// with or without their subfolders. So /etc/slurm/nodes.conf is looked for in that folder as
// etc/slurm/nodes.conf, slurm/nodes.conf and nodes.conf, and only then at its absolute path.
static const char *find_included_file(const struct conf_file *conf, const char *name)
{
    const char *tail = name + strspn(name, "/");
    while (*tail) {
        const char *path = arena_format(conf->arena, "%s%s", conf->folder, tail);
        if (access(path, F_OK) == 0)
            return path;

        tail += strcspn(tail, "/");
        tail += strspn(tail, "/");
    }

    if (name[0] == '/' && access(name, F_OK) == 0)
        return arena_text(conf->arena, name);
    return NULL;
}

// Returns `name` with the cluster's name in place of each %c.
static const char *expand_cluster_name(const char *name, const char *cluster_name,
                                       struct arena *arena)
{
    byte_array expanded = {0};
    const char *mark = strstr(name, "%c");
    while (mark) {
        bytes_append(&expanded, name, (size_t)(mark - name));
        bytes_append(&expanded, cluster_name, strnlen(cluster_name, NAME_MAX));
        name = mark + strlen("%c");
        mark = strstr(name, "%c");
    }
    bytes_put(&expanded, name);

    const char *copy = arena_text(arena, expanded.items);
    array_free(&expanded);
    return copy;
}

static const char *lower_case_copy(const char *text, struct arena *arena)
{
    char *copy = arena_text(arena, text);
    for (char *letter = copy; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    return copy;
}

// Returns the path of the file that an Include names, or NULL with an error.
static const char *resolve_include(const struct conf_file *conf, const char *written,
                                   struct origin origin, struct error *error)
{
    const char *cluster_name = conf->cluster_name ? conf->cluster_name : "";
    const char *name = expand_cluster_name(written, cluster_name, conf->arena);
    const char *path = find_included_file(conf, name);
    if (path)
        return path;

    // Slurm keeps a cluster's name in lower case.
    cluster_name = lower_case_copy(cluster_name, conf->arena);
    path = find_included_file(conf, expand_cluster_name(written, cluster_name, conf->arena));
    if (path)
        return path;

    if (strchr(name, '*'))
        error_write(error, false,
                    "Slurm takes no pattern such as %.200s in an Include; name each file", name);
    else
        error_write(error, false,
                    "the included file %.200s is missing; put it beside slurm.conf, or remove the "
                    "Include if it says nothing of nodes, partitions or scheduling",
                    name);
    error_add_origin(error, origin);
    return NULL;
}

static bool read_file(struct conf_file *conf, const char *path, const struct origin *named_at,
                      int depth, struct error *error);

static bool read_include(struct conf_file *conf, const char *written, struct origin origin,
                         int depth, struct error *error)
{
    conf->include_count++;
    if (depth == MAX_INCLUDE_DEPTH || conf->include_count > MAX_INCLUDES)
        return fail_at(error, origin,
                       "Include goes over %d deep, or to over 1,000 files; does a file include "
                       "itself?",
                       MAX_INCLUDE_DEPTH);
    if (strstr(written, "%c") && !conf->cluster_name)
        return fail_at(error, origin,
                       "%%c stands for the cluster's name; put ClusterName before this Include");

    const char *path = resolve_include(conf, written, origin, error);
    if (!path)
        return false;
    return read_file(conf, path, &origin, depth + 1, error);
}

// `named_at` is the Include that names the file, or NULL for the first file.
static bool read_file(struct conf_file *conf, const char *path, const struct origin *named_at,
                      int depth, struct error *error)
{
    const struct text *text = file_cache_text(conf->files, path, named_at, error);
    if (!text)
        return false;
    conf->checksum = mix64(conf->checksum ^ text_checksum(text));

    byte_array line = {0};
    const char *cursor = text->bytes;
    size_t line_number = 1;
    bool ok = true;
    while (ok && *cursor) {
        struct origin origin = {.source = path, .line = line_number};
        take_logical_line(&cursor, &line_number, &line);

        const char *start = skip_blanks(line.items);
        const char *included = conf_include_path(start);
        if (included)
            ok = read_include(conf, included, origin, depth, error);
        else
            ok = add_line(conf, start, origin, error);
    }

    array_free(&line);
    return ok;
}

bool conf_read(struct conf_file *conf, const char *path, struct error *error)
{
    size_t folder_length = (size_t)(basename(path) - path);
    conf->folder = arena_copy(conf->arena, path, folder_length);
    return read_file(conf, path, NULL, 0, error);
}

const char *conf_include_path(const char *line)
{
    size_t length = strlen("include");
    if (strncasecmp(line, "include", length) != 0 || strspn(line + length, BLANKS) == 0)
        return NULL;
    return skip_blanks(line + length);
}

const struct conf_pair *conf_find(struct conf_line line, const char *key)
{
    for (size_t left = line.count; left > 0; left--) {
        const struct conf_pair *pair = &line.pairs[left - 1];
        if (conf_key_is(pair, key))
            return pair;
    }
    return NULL;
}

struct conf_line conf_merge(struct conf_line defaults, struct conf_line line, struct arena *arena)
{
    struct conf_pair *pairs = arena_zeroed(arena, defaults.count + line.count, sizeof *pairs);
    size_t kept = 0;
    for (size_t index = 0; index < defaults.count; index++) {
        if (conf_find(line, defaults.pairs[index].key))
            continue;
        pairs[kept] = defaults.pairs[index];
        kept++;
    }

    for (size_t index = 0; index < line.count; index++)
        pairs[kept + index] = line.pairs[index];
    return (struct conf_line){.pairs = pairs, .count = kept + line.count};
}

const char *conf_text(struct conf_line line, const char *key, const char *otherwise)
{
    const struct conf_pair *pair = conf_find(line, key);
    return pair ? pair->value : otherwise;
}

struct conf_line conf_list(struct conf_line line, const char *key, struct arena *arena)
{
    const struct conf_pair *list = conf_find(line, key);
    if (!list)
        return (struct conf_line){0};

    char *rest = arena_text(arena, list->value);
    struct conf_pair *pairs = arena_zeroed(arena, strlen(rest) + 1, sizeof *pairs);
    size_t count = 0;
    while (rest) {
        char *value = strsep(&rest, ",");
        const char *name = skip_blanks(strsep(&value, "="));
        if (!*name)
            continue;

        pairs[count] = (struct conf_pair){.key = name, .value = "1", .origin = list->origin};
        if (value)
            pairs[count].value = value;
        count++;
    }
    return (struct conf_line){.pairs = pairs, .count = count};
}

bool conf_is_yes(struct conf_line line, const char *key)
{
    const char *text = conf_text(line, key, "");
    return strcasecmp(text, "yes") == 0 || strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
}

bool conf_count(struct conf_line line, const char *key, int64_t *count, struct error *error)
{
    const struct conf_pair *pair = conf_find(line, key);
    if (!pair)
        return true;

    const char *value = pair->value;
    if (slurm_count(value, count))
        return true;

    // Weights go up to 32 bits, which is more than slurm_count takes.
    bool is_all_digits = value[0] != '\0' && value[strspn(value, "0123456789")] == '\0';
    if (is_all_digits) {
        *count = min_i64(strtoll(value, NULL, 10), UINT32_MAX);
        return true;
    }

    if (strcasecmp(value, "UNLIMITED") == 0 || strcasecmp(value, "INFINITE") == 0) {
        *count = 0;
        return true;
    }

    bool is_memory = strcasestr(key, "mem") != NULL;
    const char *unit = is_memory ? ", of MiB, such as 65536" : "";
    return fail_at(error, pair->origin, "%s=%.80s: Slurm takes a plain number here%s", pair->key,
                   value, unit);
}

bool conf_memory(struct conf_line line, const char *key, int64_t *bytes, struct error *error)
{
    int64_t mebibytes = *bytes / MIB;
    if (!conf_count(line, key, &mebibytes, error))
        return false;

    *bytes = min_i64(mebibytes * MIB, MEMORY_MAX);
    return true;
}

bool conf_limit(struct conf_line line, const char *key, int64_t *limit, struct error *error)
{
    const struct conf_pair *pair = conf_find(line, key);
    if (!pair || strcasecmp(pair->value, "NONE") == 0)
        return true;

    if (!slurm_limit(pair->value, limit))
        return fail_at(error, pair->origin, "%s=%.80s is no time; write minutes, or D-HH:MM:SS",
                       pair->key, pair->value);
    return true;
}

bool conf_read_targets(struct conf_line line, const struct conf_target *targets, size_t count,
                       struct error *error)
{
    for (size_t index = 0; index < count; index++) {
        const struct conf_target *target = &targets[index];
        if (!target->read(line, target->key, target->number, error))
            return false;
    }
    return true;
}
