#include "sim/study/shards.h"

#include <errno.h>
#include <inttypes.h>

#include "base/util/decimal.h"
#include "base/util/memory.h"
#include "base/util/version.h"

enum { MISSING_NAMED = 10 };

struct reader {
    const char *folder;
    FILE *file;
    json_t *header;
    struct shard shard;
    uint64_t fingerprint;
};

bool shard_parse(const char *text, struct shard *shard, struct error *error)
{
    char *rest = NULL;
    *shard = (struct shard){strtoul(text, &rest, 10), 0};
    if (is_digit(text[0]) && rest[0] == '/' && is_digit(rest[1]))
        shard->count = strtoul(rest + 1, &rest, 10);
    return (!*rest && shard->index < shard->count && shard->count <= MAX_SHARDS) ||
           fail(error,
                "--shard %.80s: write I/N with I from 0 to N-1, as in 0/4 to 3/4; N may be up to "
                "100,000",
                text);
}

static struct phrase checksum_of(const struct sweep *sweep, struct shard shard)
{
    uint64_t checksum = 0;
    for (size_t run = shard.index; run < sweep_runs(sweep); run += shard.count)
        checksum = mix64_text(checksum, *sweep_run(sweep, run));
    return phrase_of("%" PRIx64, checksum);
}

void shard_write(const struct sweep *sweep, struct shard shard, FILE *file)
{
    json_t *points = json_array();
    for (size_t index = 0; index < sweep->points.list.count; index++) {
        const struct point *point = &sweep->points.list.items[index];
        json_array_append_new(points,
                              json_pack("[OI]", point->heading, (json_int_t)point->baseline));
    }
    json_t *header = json_pack("{si ss ss sO so}", "format", RESULT_FORMAT, "fingerprint",
                               phrase_of("%" PRIx64, sweep->fingerprint).text, "shard",
                               phrase_of("%zu/%zu", shard.index, shard.count).text, "heading",
                               sweep->heading, "points", points);
    json_put(header, "checksum", json_string(checksum_of(sweep, shard).text));
    json_dumpf(header, file, JSON_COMPACT);
    json_decref(header);
    for (size_t run = shard.index; run < sweep_runs(sweep); run += shard.count)
        fprintf(file, "\n%s", *sweep_run(sweep, run));
    fputc('\n', file);
}

static bool damaged(const struct reader *reader, struct error *error)
{
    return fail(error, "%s/" SHARD_FILE " is damaged or cut short; copy or run that shard again",
                reader->folder);
}

static bool reader_open(struct reader *reader, const char *folder, struct error *error)
{
    char *path = memory_format("%s/" SHARD_FILE, folder);
    *reader = (struct reader){.folder = folder, .file = fopen(path, "re")};
    int cause = errno;
    free(path);
    if (!reader->file)
        return fail(error,
                    "%s is not a finished shard (" SHARD_FILE ": %s); name the --out folders of "
                    "`sweep --shard`",
                    folder, strerror(cause));
    reader->header = json_loadf(reader->file, JSON_DISABLE_EOF_CHECK, NULL);
    if (json_figure(reader->header, "format") > RESULT_FORMAT)
        return fail(error, "%s is a shard from a newer Headroom; merge with that one", folder);
    reader->fingerprint = strtoull(json_text(reader->header, "fingerprint"), NULL, 16);
    return shard_parse(json_text(reader->header, "shard"), &reader->shard, error) ||
           damaged(reader, error);
}

static void reader_close(struct reader *reader)
{
    if (reader->file)
        fclose(reader->file);
    json_decref(reader->header);
}

bool shard_is_done(const struct sweep *sweep, struct shard shard, const char *folder)
{
    struct reader reader;
    struct error ignored;
    bool done = reader_open(&reader, folder, &ignored) &&
                reader.fingerprint == sweep->fingerprint && reader.shard.index == shard.index &&
                reader.shard.count == shard.count;
    reader_close(&reader);
    return done;
}

static bool lay_out(struct sweep *sweep, const struct reader *reader, struct arena *arena,
                    struct error *error)
{
    const json_t *points = json_object_get(reader->header, "points");
    double replications = json_figure(reader->header, "heading.replications");
    double runs = replications * (double)json_array_size(points);
    if (!(replications >= 1 && runs >= 1 && runs <= MAX_SWEEP_RUNS))
        return damaged(reader, error);
    sweep->heading = json_incref(json_object_get(reader->header, "heading"));
    sweep->fingerprint = reader->fingerprint;
    sweep->points.replications = (size_t)replications;
    for (size_t index = 0; index < json_array_size(points); index++) {
        json_t *heading = NULL;
        json_int_t baseline = 0;
        if (json_unpack(json_array_get(points, index), "[oI]", &heading, &baseline) != 0 ||
            !json_object_get(heading, "set"))
            return damaged(reader, error);
        points_add(&sweep->points, json_incref(heading))->baseline = (size_t)baseline;
    }
    const json_t *goals = json_object_get(sweep->heading, "goals");
    const char **texts = arena_zeroed(arena, json_array_size(goals), sizeof *texts);
    for (size_t index = 0; index < json_array_size(goals); index++)
        if (!(texts[index] = json_string_value(json_array_get(goals, index))))
            return damaged(reader, error);
    return goals_parse(&sweep->goals, texts, json_array_size(goals), NULL, arena, error);
}

static bool read_runs(struct sweep *sweep, const struct reader *reader, struct error *error)
{
    for (size_t run = reader->shard.index; run < sweep_runs(sweep); run += reader->shard.count) {
        json_t *figures = json_loadf(reader->file, JSON_DISABLE_EOF_CHECK, NULL);
        if (json_object_get(figures, "wait"))
            *sweep_run(sweep, run) = json_exact(figures);
        json_decref(figures);
        if (!*sweep_run(sweep, run))
            return damaged(reader, error);
    }
    return strcmp(checksum_of(sweep, reader->shard).text, json_text(reader->header, "checksum")) ==
               0 ||
           damaged(reader, error);
}

// The folder of each shard that has been read.
typedef ARRAY(const char *) folder_array;

static bool admit(const struct sweep *sweep, const struct reader *reader, const char *first,
                  folder_array *seen, struct error *error)
{
    while (reader->folder == first && seen->count < reader->shard.count)
        array_push(seen, NULL);
    if (reader->fingerprint != sweep->fingerprint)
        return fail(error,
                    "%s and %s are shards of different sweeps: the scenario, its files, the "
                    "options and Headroom's version must all be the same",
                    first, reader->folder);
    if (reader->shard.count != seen->count)
        return fail(error, "%s is one of %zu shards, but %s one of %zu; split the sweep in one way",
                    first, seen->count, reader->folder, reader->shard.count);
    const char **place = &seen->items[reader->shard.index];
    if (*place)
        return fail(error, "%s and %s are both shard %zu/%zu; name each once", *place,
                    reader->folder, reader->shard.index, reader->shard.count);
    *place = reader->folder;
    return true;
}

static bool check_complete(const folder_array *seen, struct error *error)
{
    size_t missing = 0;
    error_write(error, false, "missing shards:");
    for (size_t index = 0; index < seen->count; index++)
        if (!seen->items[index] && missing++ < MISSING_NAMED)
            error_append(error, " %zu/%zu", index, seen->count);
    if (missing > MISSING_NAMED)
        error_append(error, " and %zu more", missing - MISSING_NAMED);
    error_append(error, "; run each with --shard, and name its folder too");
    return missing == 0;
}

bool shards_merge(struct sweep *sweep, struct texts folders, struct arena *arena,
                  struct error *error)
{
    folder_array seen = {0};
    bool sound = true;
    for (size_t index = 0; sound && index < folders.count; index++) {
        struct reader reader;
        sound = reader_open(&reader, folders.items[index], error) &&
                (index > 0 || lay_out(sweep, &reader, arena, error)) &&
                admit(sweep, &reader, folders.items[0], &seen, error) &&
                read_runs(sweep, &reader, error);
        reader_close(&reader);
    }
    sound = sound && check_complete(&seen, error);
    array_free(&seen);
    return sound;
}
