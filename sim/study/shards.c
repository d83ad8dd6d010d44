// The header of a shard's file has these members:
//
//   format       the version of the layout of results
//   fingerprint  the sweep's, in hexadecimal
//   shard        "I/N"
//   heading      the members that start the sweep's summary
//   points       [heading, baseline] for each point of the whole sweep
//   checksum     of the figures of this shard's runs, in hexadecimal
#include "sim/study/shards.h"

#include <errno.h>
#include <inttypes.h>

#include "base/util/decimal.h"
#include "base/util/memory.h"
#include "base/util/version.h"

enum { MAX_MISSING_NAMED = 10 };

// A shard's file, whose header has been read.
struct shard_reader {
    const char *folder;
    FILE *file;
    json_t *header;
    struct shard shard;
    uint64_t fingerprint;
};

// A merge under way. The first folder decides what the sweep is, and the others must agree.
struct shard_merge {
    struct sweep *sweep;
    struct arena *arena;
    const char *first_folder; // NULL until its header has been read
    size_t shard_count;
    const char **folder_of_shard; // NULL for a shard that has not been read
};

bool shard_parse(const char *text, struct shard *shard, struct error *error)
{
    // The digits are checked here, because strtoul would also take spaces and a sign.
    char *rest = NULL;
    *shard = (struct shard){.index = strtoul(text, &rest, 10)};
    if (is_digit(text[0]) && rest[0] == '/' && is_digit(rest[1]))
        shard->count = strtoul(rest + 1, &rest, 10);

    if (*rest != '\0' || shard->index >= shard->count || shard->count > MAX_SHARDS)
        return fail(error,
                    "--shard %.80s: write I/N with I from 0 to N-1, as in 0/4 to 3/4; N may be up "
                    "to 100,000",
                    text);
    return true;
}

static struct phrase checksum_of_runs(const struct sweep *sweep, struct shard shard)
{
    uint64_t checksum = 0;
    for (size_t run = shard.index; run < sweep_run_count(sweep); run += shard.count)
        checksum = mix64_text(checksum, *sweep_run_figures(sweep, run));
    return phrase_of("%" PRIx64, checksum);
}

static json_t *make_header(const struct sweep *sweep, struct shard shard)
{
    json_t *header = json_object();
    json_put_number(header, "format", RESULT_FORMAT);
    json_put(header, "fingerprint", json_sprintf("%" PRIx64, sweep->fingerprint));
    json_put(header, "shard", json_sprintf("%zu/%zu", shard.index, shard.count));
    json_put(header, "heading", json_incref(sweep->heading));

    json_t *points = json_put(header, "points", json_array());
    for (size_t index = 0; index < sweep->points.list.count; index++) {
        const struct point *point = &sweep->points.list.items[index];
        json_t *pair = json_pack("[OI]", point->heading, (json_int_t)point->baseline);
        json_array_append_new(points, pair);
    }

    json_put(header, "checksum", json_string(checksum_of_runs(sweep, shard).text));
    return header;
}

void shard_write(const struct sweep *sweep, struct shard shard, FILE *file)
{
    json_t *header = make_header(sweep, shard);
    json_dumpf(header, file, JSON_COMPACT);
    fputc('\n', file);
    json_decref(header);

    for (size_t run = shard.index; run < sweep_run_count(sweep); run += shard.count)
        fprintf(file, "%s\n", *sweep_run_figures(sweep, run));
}

static bool fail_damaged(const struct shard_reader *reader, struct error *error)
{
    return fail(error, "%s/" SHARD_FILE " is damaged or cut short; copy or run that shard again",
                reader->folder);
}

// Opens the file and reads its header. The caller closes the reader, even after a failure.
static bool reader_open(struct shard_reader *reader, const char *folder, struct error *error)
{
    char *path = memory_format("%s/" SHARD_FILE, folder);
    *reader = (struct shard_reader){.folder = folder, .file = fopen(path, "re")};
    int open_errno = errno;
    free(path);
    if (!reader->file)
        return fail(error,
                    "%s is not a finished shard (" SHARD_FILE ": %s); name the --out folders of "
                    "`sweep --shard`",
                    folder, strerror(open_errno));

    reader->header = json_loadf(reader->file, JSON_DISABLE_EOF_CHECK, NULL);
    if (figure_get(reader->header, "format") > RESULT_FORMAT)
        return fail(error, "%s is a shard from a newer Headroom; merge with that one", folder);

    reader->fingerprint = strtoull(json_text(reader->header, "fingerprint"), NULL, 16);
    if (!shard_parse(json_text(reader->header, "shard"), &reader->shard, error))
        return fail_damaged(reader, error);
    return true;
}

static void reader_close(struct shard_reader *reader)
{
    if (reader->file)
        fclose(reader->file);
    json_decref(reader->header);
}

bool shard_is_done(const struct sweep *sweep, struct shard shard, const char *folder)
{
    struct shard_reader reader;
    struct error ignored;
    bool is_done = false;
    if (reader_open(&reader, folder, &ignored)) {
        bool is_same_shard = reader.shard.index == shard.index && reader.shard.count == shard.count;
        is_done = is_same_shard && reader.fingerprint == sweep->fingerprint;
    }
    reader_close(&reader);
    return is_done;
}

// Adds the points that a header lists, without their runs. Returns false if the list is damaged.
static bool read_points(struct sweep *sweep, const json_t *points)
{
    for (size_t index = 0; index < json_array_size(points); index++) {
        json_t *heading = NULL;
        json_int_t baseline = 0;
        if (json_unpack(json_array_get(points, index), "[oI]", &heading, &baseline) != 0)
            return false;
        if (!json_object_get(heading, "set"))
            return false;

        struct point *point = points_add(&sweep->points, json_incref(heading));
        point->baseline = (size_t)baseline;
    }
    return true;
}

static bool read_goals(struct sweep *sweep, const struct shard_reader *reader, struct arena *arena,
                       struct error *error)
{
    const json_t *goals = json_object_get(sweep->heading, "goals");
    size_t count = json_array_size(goals);
    const char **texts = arena_zeroed(arena, count, sizeof *texts);
    for (size_t index = 0; index < count; index++) {
        texts[index] = json_string_value(json_array_get(goals, index));
        if (!texts[index])
            return fail_damaged(reader, error);
    }
    return goals_parse(&sweep->goals, texts, count, NULL, arena, error);
}

// Sets the sweep up from the header of the first folder.
static bool start_merge(struct shard_merge *merge, const struct shard_reader *reader,
                        struct error *error)
{
    merge->first_folder = reader->folder;
    merge->shard_count = reader->shard.count;
    merge->folder_of_shard = memory_zeroed(merge->shard_count, sizeof *merge->folder_of_shard);

    // A missing number is NAN, which fails these comparisons too.
    json_t *heading = json_object_get(reader->header, "heading");
    const json_t *points = json_object_get(reader->header, "points");
    double replications = figure_get(heading, "replications");
    double runs = replications * (double)json_array_size(points);
    bool has_valid_size = replications >= 1 && runs >= 1 && runs <= MAX_SWEEP_RUNS;
    if (!has_valid_size)
        return fail_damaged(reader, error);

    struct sweep *sweep = merge->sweep;
    sweep->heading = json_incref(heading);
    sweep->fingerprint = reader->fingerprint;
    sweep->points.replications = (size_t)replications;
    if (!read_points(sweep, points))
        return fail_damaged(reader, error);
    return read_goals(sweep, reader, merge->arena, error);
}

// Fails unless the shard belongs to the sweep, and has not been read yet.
static bool check_belongs(const struct shard_merge *merge, const struct shard_reader *reader,
                          struct error *error)
{
    if (reader->fingerprint != merge->sweep->fingerprint)
        return fail(error,
                    "%s and %s are shards of different sweeps: the scenario, its files, the "
                    "options and Headroom's version must all be the same",
                    merge->first_folder, reader->folder);
    if (reader->shard.count != merge->shard_count)
        return fail(error, "%s is one of %zu shards, but %s one of %zu; split the sweep in one way",
                    merge->first_folder, merge->shard_count, reader->folder, reader->shard.count);

    const char *earlier_folder = merge->folder_of_shard[reader->shard.index];
    if (earlier_folder)
        return fail(error, "%s and %s are both shard %zu/%zu; name each once", earlier_folder,
                    reader->folder, reader->shard.index, reader->shard.count);
    return true;
}

// Reads the figures of the next run, as new JSON text; NULL if the next value is not that.
static char *read_figures(FILE *file)
{
    json_t *figures = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL);
    char *text = NULL;
    if (json_object_get(figures, "wait"))
        text = json_dump_exact(figures);
    json_decref(figures);
    return text;
}

static bool read_runs(struct sweep *sweep, const struct shard_reader *reader, struct error *error)
{
    struct shard shard = reader->shard;
    for (size_t run = shard.index; run < sweep_run_count(sweep); run += shard.count) {
        char *figures = read_figures(reader->file);
        if (!figures)
            return fail_damaged(reader, error);
        *sweep_run_figures(sweep, run) = figures;
    }

    struct phrase checksum = checksum_of_runs(sweep, shard);
    if (strcmp(checksum.text, json_text(reader->header, "checksum")) != 0)
        return fail_damaged(reader, error);
    return true;
}

static bool merge_shard(struct shard_merge *merge, const struct shard_reader *reader,
                        struct error *error)
{
    if (!merge->first_folder && !start_merge(merge, reader, error))
        return false;
    if (!check_belongs(merge, reader, error))
        return false;

    merge->folder_of_shard[reader->shard.index] = reader->folder;
    return read_runs(merge->sweep, reader, error);
}

static bool check_complete(const struct shard_merge *merge, struct error *error)
{
    size_t missing = 0;
    for (size_t index = 0; index < merge->shard_count; index++) {
        if (merge->folder_of_shard[index])
            continue;
        if (missing == 0)
            error_write(error, false, "missing shards:");
        if (missing < MAX_MISSING_NAMED)
            error_append(error, " %zu/%zu", index, merge->shard_count);
        missing++;
    }
    if (missing == 0)
        return true;

    if (missing > MAX_MISSING_NAMED)
        error_append(error, " and %zu more", missing - MAX_MISSING_NAMED);
    error_append(error, "; run each with --shard, and name its folder too");
    return false;
}

static bool merge_folders(struct shard_merge *merge, struct texts folders, struct error *error)
{
    for (size_t index = 0; index < folders.count; index++) {
        struct shard_reader reader;
        bool succeeded = reader_open(&reader, folders.items[index], error);
        if (succeeded)
            succeeded = merge_shard(merge, &reader, error);
        reader_close(&reader);
        if (!succeeded)
            return false;
    }
    return check_complete(merge, error);
}

bool shards_merge(struct sweep *sweep, struct texts folders, struct arena *arena,
                  struct error *error)
{
    struct shard_merge merge = {.sweep = sweep, .arena = arena};
    bool succeeded = merge_folders(&merge, folders, error);
    free(merge.folder_of_shard);
    return succeeded;
}
