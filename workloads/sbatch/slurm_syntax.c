#include "workloads/sbatch/slurm_syntax.h"

#include <stdio.h>
#include <string.h>

#include "base/util/decimal.h"
#include "base/util/format.h"
#include "scheduler/cluster.h"

enum { LONGEST_NAME = 255 };
#define MAX_GRES (INT64_C(100) << 40)

// Up to `longest` digits.
static bool scan_number(const char **cursor, size_t longest, int64_t *number)
{
    size_t digits = strspn(*cursor, "0123456789");
    *number = digits <= longest ? strtoll(*cursor, NULL, 10) : 0;
    *cursor += digits;
    return digits > 0 && digits <= longest;
}

bool slurm_duration(const char *text, int64_t *duration)
{
    *duration = NEVER;
    if (strcasecmp(text, "UNLIMITED") == 0 || strcasecmp(text, "INFINITE") == 0 ||
        strcmp(text, "-1") == 0)
        return true;
    int64_t days = 0;
    int64_t parts[3] = {0};
    size_t count = 0;
    bool has_days = strchr(text, '-');
    if (has_days && !(scan_number(&text, 9, &days) && *text++ == '-'))
        return false;
    if (has_days && !*text)
        text = "0";
    do {
        if (count == 3 || !scan_number(&text, 10, &parts[count++]))
            return false;
    } while (*text == ':' && *++text);
    int64_t seconds = has_days || count == 3
                          ? ((days * 24 + parts[0]) * 60 + parts[1]) * 60 + parts[2]
                          : parts[0] * 60 + parts[1];
    *duration = min_i64(seconds, DURATION_MAX / SECOND) * SECOND;
    return !*text;
}

bool slurm_limit(const char *text, int64_t *limit)
{
    if (!slurm_duration(text, limit))
        return false;
    *limit = *limit == 0 || *limit == NEVER ? NEVER : (*limit + MINUTE - 1) / MINUTE * MINUTE;
    return true;
}

bool slurm_count(const char *text, int64_t *count)
{
    if (!scan_number(&text, 10, count))
        return false;
    if (*text == 'k' || *text == 'K') {
        *count *= 1024;
        text++;
    }
    return !*text && *count <= COUNT_MAX;
}

bool slurm_memory(const char *text, const char **end, int64_t *bytes)
{
    static const char UNITS[] = "KMGTP";
    struct decimal number;
    if (!is_digit(*text) || !decimal_scan(&text, &number))
        return false;
    const char *unit = *text ? strchr(UNITS, *text & ~0x20) : NULL;
    unit = unit && *unit ? unit : NULL;
    *bytes =
        decimal_scale(number, unit ? INT64_C(1024) << 10 * (unit - UNITS) : MIB, ROUND_NEAREST);
    text += unit != NULL;
    *end = text + (unit && (*text == 'b' || *text == 'B'));
    return *bytes <= MEMORY_MAX;
}

struct expansion {
    const char *list;
    name_array *names; // NULL while they are only counted
    struct arena *arena;
    char name[LONGEST_NAME + 32];
    double count;
};

static bool malformed(const struct expansion *expansion, struct error *error)
{
    return fail(error, "'%.200s' is no list of hosts; write one like gpu[01-08,12]",
                expansion->list);
}

// Goes on from `rest`, with so much of the name written, `times` times over.
static bool expand(struct expansion *expansion, const char *rest, size_t length, double times,
                   struct error *error)
{
    size_t plain = strcspn(rest, "[],");
    if (length + plain > LONGEST_NAME || rest[plain] == ']')
        return malformed(expansion, error);
    memcpy(expansion->name + length, rest, plain);
    length += plain;
    rest += plain;
    if (*rest != '[') {
        expansion->count += times;
        if (expansion->names && length > 0)
            array_push(expansion->names, arena_copy(expansion->arena, expansion->name, length));
        return true;
    }
    const char *close = strchr(rest, ']');
    double size = 0;
    int widest = 0;
    do {
        const char *start = ++rest;
        int64_t first, last;
        if (!close || !scan_number(&rest, 15, &first))
            return malformed(expansion, error);
        int width = (int)(rest - start);
        last = first;
        if ((*rest == '-' && (rest++, !scan_number(&rest, 15, &last))) || last < first ||
            (*rest != ',' && rest != close))
            return malformed(expansion, error);
        size += (double)(last - first + 1);
        widest = (int)max_i64(widest,
                              sprintf(expansion->name + length, "%0*lld", width, (long long)last));
        for (; expansion->names && first <= last; first++)
            expand(expansion, close + 1,
                   length +
                       (size_t)sprintf(expansion->name + length, "%0*lld", width, (long long)first),
                   1, error);
    } while (rest != close);
    return expansion->names ||
           expand(expansion, close + 1, length + (size_t)widest, times * size, error);
}

static bool expand_all(struct expansion *expansion, struct error *error)
{
    for (const char *item = expansion->list; *item; item += *item == ',') {
        if (!expand(expansion, item, 0, 1, error))
            return false;
        while (*(item += strcspn(item, "[,")) == '[')
            item = strchr(item, ']');
    }
    return true;
}

bool hostlist_expand(const char *list, name_array *names, struct arena *arena, struct error *error)
{
    struct expansion expansion = {list, .arena = arena};
    if (!expand_all(&expansion, error))
        return false;
    if (expansion.count + (double)names->count > CLUSTER_MAX_NODES)
        return fail(error, "'%.200s' makes more than %s", list,
                    human_count(CLUSTER_MAX_NODES, "name").text);
    expansion.names = names;
    return expand_all(&expansion, error);
}

// Beyond a count, these go up to 100T, as for a disk's bytes.
static bool gres_count(const char *text, int64_t *count)
{
    static const char UNITS[] = "KMGTP";
    if (!scan_number(&text, 15, count))
        return false;
    const char *unit = *text ? strchr(UNITS, *text & ~0x20) : NULL;
    wide_int scaled = (wide_int)*count << (unit && *unit ? 10 * (unit - UNITS + 1) : 0);
    *count = scaled > MAX_GRES ? MAX_GRES : (int64_t)scaled;
    return !text[unit && *unit];
}

bool gres_next(const char **cursor, struct gres *gres, struct arena *arena)
{
    // squeue and scontrol write gres/gpu:2, or gres:gpu:2.
    *cursor += strncmp(*cursor, "gres/", 5) == 0 || strncmp(*cursor, "gres:", 5) == 0 ? 5 : 0;
    // slurm.conf may go on with the sockets, as in gpu:4(S:0,1).
    size_t length = strcspn(*cursor, ",(");
    char *name = arena_copy(arena, *cursor, length);
    *cursor += length;
    if (**cursor == '(')
        *cursor += strcspn(*cursor, ")") + (strchr(*cursor, ')') != NULL);
    *cursor += **cursor == ',';
    *gres = (struct gres){name, NULL, 1};
    char *equals = strrchr(name, '='); // as in a list of TRES
    if (equals)
        *equals = ':';
    char *last = strrchr(name, ':');
    int64_t count;
    if (last && gres_count(last + 1, &count)) {
        gres->count = count;
        *last = '\0';
    } else if (last && !last[1 + strspn(last + 1, "0123456789.-")]) {
        return false;
    }
    char *type = strchr(name, ':');
    if (type) {
        *type = '\0';
        gres->type = type + 1;
    }
    if (list_has("gpu|shard|mps", name))
        gres->count = min_i64(gres->count, COUNT_MAX);
    return *name;
}
