#include "scenario/conf.h"

#include <unistd.h>

#include "base/bytes.h"
#include "workloads/slurm_words.h"

enum { DEEPEST_INCLUDE = 16, MOST_FILES = 1000 };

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
    if (words.count > 0)
        array_push(&conf->lines, (struct conf_line){arena_copy(conf->arena, words.items,
                                                               words.count * sizeof *words.items),
                                                    words.count});
    array_free(&words);
    return is_sound;
}

// The files of a site are often copied into one folder, whatever their paths were there.
static bool include(struct conf *conf, const char *name, struct origin origin, int depth,
                    struct error *error)
{
    const char *path = arena_format(conf->arena, "%s%s", *name == '/' ? "" : conf->folder, name);
    const char *beside = arena_format(conf->arena, "%s%s", conf->folder, basename(name));
    path = access(beside, F_OK) == 0 && (*name == '/' || access(path, F_OK) != 0) ? beside : path;
    if (depth == DEEPEST_INCLUDE || ++conf->files > MOST_FILES)
        return fail_at(
            error, origin,
            "Include goes over %d deep, or to over 1,000 files; does a file include itself?",
            DEEPEST_INCLUDE);
    if (access(path, F_OK) == 0)
        return read_file(conf, path, &origin, depth + 1, error);
    warn(conf->warnings,
         "%s:%zu: the included file %s is missing, and what it says is left out; %s", origin.source,
         origin.line, name,
         strchr(name, '*') ? "Slurm takes no patterns there" : "put it beside slurm.conf");
    return true;
}

static bool read_file(struct conf *conf, const char *path, const struct origin *named_at, int depth,
                      struct error *error)
{
    const struct text *text = shelf_text(conf->shelf, path, named_at, error);
    if (!text)
        return false;
    conf->digest = scramble(conf->digest ^ text_checksum(text));
    byte_array line = {0};
    bool read = true;
    size_t number = 1;
    for (const char *next = text->bytes; read && *next;) {
        struct origin origin = {path, number};
        take_line(&next, &number, &line);
        const char *start = line.items + strspn(line.items, " \t");
        size_t blanks = strncasecmp(start, "include", strlen("include")) == 0
                            ? strspn(start + strlen("include"), " \t")
                            : 0;
        read = blanks ? include(conf, start + strlen("include") + blanks, origin, depth, error)
                      : add_line(conf, start, origin, error);
    }
    array_free(&line);
    return read;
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
    *count = is_large ? least(strtoll(word->value, NULL, 10), UINT32_MAX) : 0;
    return is_large || strcasecmp(word->value, "UNLIMITED") == 0 ||
           strcasecmp(word->value, "INFINITE") == 0 ||
           fail_at(error, word->origin, "%s=%.80s: Slurm takes a plain number here%s", word->key,
                   word->value, strcasestr(key, "mem") ? ", of MiB, such as 65536" : "");
}

bool conf_memory(struct conf_line line, const char *key, int64_t *bytes, struct error *error)
{
    int64_t mebibytes = *bytes / MIB;
    bool read = conf_count(line, key, &mebibytes, error);
    *bytes = least(mebibytes * MIB, MEMORY_MAX);
    return read;
}

bool conf_limit(struct conf_line line, const char *key, int64_t *limit, struct error *error)
{
    const struct conf_word *word = conf_find(line, key);
    return !word || strcasecmp(word->value, "NONE") == 0 || slurm_limit(word->value, limit) ||
           fail_at(error, word->origin, "%s=%.80s is no time; write minutes, or D-HH:MM:SS",
                   word->key, word->value);
}
