#include "sim/scenario/cluster/conf_parser.h"

#include <limits.h>
#include <unistd.h>

#include "base/util/bytes.h"
#include "base/util/strings.h"
#include "sim/scenario/site/records.h"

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
    return make_lower_case(arena_text(arena, text));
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
    const struct text *text = conf_load(conf, path, named_at, error);
    if (!text)
        return false;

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

bool conf_read_scontrol(struct conf_file *conf, const char *path, const char *first_key,
                        struct error *error)
{
    const struct text *text = conf_load(conf, path, NULL, error);
    if (!text)
        return false;

    bool is_of_nodes = strcmp(first_key, "NodeName") == 0;
    const struct doc *records = is_of_nodes ? node_records(text, conf->arena, error)
                                            : scontrol_records(text, first_key, conf->arena);
    if (!records)
        return false;

    for (size_t index = 0; index < records->count; index++) {
        const struct doc *record = records->items[index].value;
        struct conf_pair *pairs = arena_zeroed(conf->arena, record->count, sizeof *pairs);
        for (size_t pair = 0; pair < record->count; pair++) {
            const struct doc_item *item = &record->items[pair];
            pairs[pair] = (struct conf_pair){
                .key = item->key,
                .value = item->value->text,
                .origin = {.source = path, .line = item->origin.line},
            };
        }
        array_push(&conf->lines, (struct conf_line){.pairs = pairs, .count = record->count});
    }
    return true;
}

const struct text *conf_load(struct conf_file *conf, const char *path,
                             const struct origin *named_at, struct error *error)
{
    const struct text *text = file_cache_text(conf->files, path, named_at, error);
    if (text)
        conf->checksum = mix64(conf->checksum ^ text_checksum(text));
    return text;
}

const char *conf_include_path(const char *line)
{
    size_t length = strlen("include");
    if (strncasecmp(line, "include", length) != 0 || strspn(line + length, BLANKS) == 0)
        return NULL;
    return skip_blanks(line + length);
}
