#include "loadgen/run/shard_merge.h"

#include <errno.h>
#include <math.h>

#include "base/io/json.h"
#include "base/metrics/figure.h"
#include "base/util/memory.h"
#include "base/util/version.h"
#include "loadgen/run/pacer.h"
#include "loadgen/tracking/verdict.h"

// Shards that started further apart than this get a warning.
#define MAX_START_SPREAD_SECONDS 1.0

struct shard_merge {
    struct arena arena;

    // From the first folder, which the others must agree with.
    const char *first_folder; // NULL until one has been read
    const char *fingerprint;
    size_t shard_count;

    const char **folder_of_shard; // each is NULL until that shard has been read
    struct tally *tally;
    json_t *summary; // it begins as a copy of the first shard's
    enum test_ending ending;
    bool do_targets_differ;

    // In seconds since 1970.
    double earliest_start;
    double latest_start;
};

void test_shard_write(const struct tally *tally, uint64_t fingerprint, size_t shard,
                      size_t shard_count, FILE *file)
{
    json_t *saved = json_object();
    json_put(saved, "format", json_integer(RESULT_FORMAT));
    json_put(saved, "fingerprint", json_sprintf("%llx", (unsigned long long)fingerprint));
    json_put(saved, "shard", json_integer((json_int_t)shard));
    json_put(saved, "shards", json_integer((json_int_t)shard_count));
    json_put(saved, "tally", tally_save(tally));

    json_dumpf(saved, file, JSON_COMPACT);
    fputc('\n', file);
    json_decref(saved);
}

static bool fail_as_damaged(const char *folder, struct error *error)
{
    return fail(error,
                "%s is not a shard of a stress test, or is damaged; name the --out folders of "
                "`stress --shard`",
                folder);
}

// `saved` is what the folder's TEST_SHARD_FILE holds, or NULL.
static bool merge_tally(struct shard_merge *merge, const char *folder, const json_t *saved,
                        struct error *error)
{
    if (json_number_at(saved, "format") > RESULT_FORMAT)
        return fail(error, "%s is a result of a newer Headroom; use that one", folder);

    // A number that is missing is NAN, for which every comparison is false.
    double shard = json_number_at(saved, "shard");
    double shard_count = json_number_at(saved, "shards");
    bool is_numbered = shard >= 0 && shard < shard_count && shard_count <= MILLION;
    if (!is_numbered)
        return fail_as_damaged(folder, error);

    const char *fingerprint = json_text(saved, "fingerprint");
    if (!merge->first_folder) {
        merge->first_folder = folder;
        merge->fingerprint = arena_text(&merge->arena, fingerprint);
        merge->shard_count = (size_t)shard_count;

        // There is one to spare, because a damaged count need not be whole.
        merge->folder_of_shard =
            arena_zeroed(&merge->arena, merge->shard_count + 1, sizeof *merge->folder_of_shard);
    }
    if ((size_t)shard_count != merge->shard_count || strcmp(fingerprint, merge->fingerprint) != 0)
        return fail(error,
                    "%s and %s are not of one test: they differ in the scenario, seed, speed, "
                    "API, goals, --keep, --start-at or number of shards",
                    merge->first_folder, folder);

    const char *other = merge->folder_of_shard[(size_t)shard];
    if (other)
        return fail(error, "%s and %s both hold shard %.0f; name each once", other, folder, shard);
    merge->folder_of_shard[(size_t)shard] = folder;

    if (!tally_load(merge->tally, json_object_get(saved, "tally")))
        return fail_as_damaged(folder, error);
    return true;
}

// `summary` is the folder's, or NULL.
static bool merge_summary(struct shard_merge *merge, const char *folder, const json_t *summary,
                          struct error *error)
{
    uint32_t ending = names_find(NAMES(ENDING_NAMES), json_text(summary, "ending"));
    double start = figure_get(summary, "started_at");
    if (ending == NO_INDEX || isnan(start))
        return fail_as_damaged(folder, error);

    if (!merge->summary) {
        merge->summary = json_deep_copy(summary);
        json_put(merge->summary, "runs", json_array());
    }
    json_array_extend(json_object_get(merge->summary, "runs"), json_object_get(summary, "runs"));

    if (ending > merge->ending)
        merge->ending = ending;
    if (strcmp(json_text(summary, "target.url"), json_text(merge->summary, "target.url")) != 0)
        merge->do_targets_differ = true;
    merge->earliest_start = fmin(merge->earliest_start, start);
    merge->latest_start = fmax(merge->latest_start, start);
    return true;
}

// Returns NULL if the file is missing or is not JSON.
static json_t *load_json(const char *folder, const char *name)
{
    char *path = memory_format("%s/%s", folder, name);
    json_t *tree = json_load_file(path, 0, NULL);
    free(path);
    return tree;
}

static bool merge_folder(struct shard_merge *merge, const char *folder, struct error *error)
{
    json_t *saved = load_json(folder, TEST_SHARD_FILE);
    bool ok = merge_tally(merge, folder, saved, error);
    json_decref(saved);
    if (!ok)
        return false;

    json_t *summary = load_json(folder, "summary.json");
    ok = merge_summary(merge, folder, summary, error);
    json_decref(summary);
    return ok;
}

static bool check_shards(const struct shard_merge *merge, struct warnings *warnings,
                         struct error *error)
{
    for (size_t shard = 0; shard < merge->shard_count; shard++)
        if (!merge->folder_of_shard[shard])
            return fail(error, "shard %zu/%zu is missing; name its folder too", shard,
                        merge->shard_count);

    double spread = merge->latest_start - merge->earliest_start;
    if (spread > MAX_START_SPREAD_SECONDS)
        warn(warnings,
             "the shards started up to %s apart, and each counts time from its own start; give "
             "them all one --start-at",
             human_duration(spread).text);
    if (merge->do_targets_differ)
        warn(warnings, "the shards name different targets, which are taken for one head");
    return true;
}

// Reads again the goals by which the shards were judged.
static bool read_goals(struct shard_merge *merge, struct goals *goals, struct error *error)
{
    const json_t *judged = json_object_get(merge->summary, "goals");
    size_t count = json_array_size(judged);
    const char **texts = arena_zeroed(&merge->arena, count, sizeof *texts);
    for (size_t index = 0; index < count; index++)
        texts[index] = arena_text(&merge->arena, json_text(json_array_get(judged, index), "goal"));
    return verdict_parse_goals(goals, texts, count, false, &merge->arena, error);
}

static bool merge_all(struct shard_merge *merge, const char *const *folders, size_t count,
                      struct warnings *warnings, struct error *error)
{
    for (size_t index = 0; index < count; index++)
        if (!merge_folder(merge, folders[index], error))
            return false;
    if (!check_shards(merge, warnings, error))
        return false;

    struct goals goals;
    if (!read_goals(merge, &goals, error))
        return false;

    // These two describe one shard alone.
    json_t *summary = merge->summary;
    json_object_del(summary, "shard");
    json_object_del(summary, "plan");

    json_put(summary, "ending", json_string(ENDING_NAMES[merge->ending]));
    json_put_number(summary, "started_at", merge->earliest_start);
    tally_put_figures(merge->tally, summary);
    verdict_judge(goals, summary);
    return true;
}

json_t *shard_merge_summary(const char *const *folders, size_t count, struct warnings *warnings,
                            struct error *error)
{
    struct shard_merge merge = {.tally = tally_create(), .earliest_start = INFINITY};
    bool ok = merge_all(&merge, folders, count, warnings, error);
    tally_destroy(merge.tally);
    arena_free(&merge.arena);

    if (!ok) {
        json_decref(merge.summary);
        return NULL;
    }
    return merge.summary;
}

static bool copy_rows(const char *path, bool with_header, FILE *into, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return fail(error, "cannot read %s: %s", path, strerror(errno));

    bool is_copying = with_header;
    for (int letter = getc_unlocked(file); letter != EOF; letter = getc_unlocked(file)) {
        if (is_copying)
            putc_unlocked(letter, into);
        else if (letter == '\n')
            is_copying = true;
    }

    bool ok = !ferror(file);
    if (!ok)
        error_write(error, false, "cannot read %s: %s", path, strerror(errno));
    fclose(file);
    return ok;
}

static bool concatenate(const char *const *folders, size_t count, const char *name,
                        struct folder *into, struct error *error)
{
    FILE *file = folder_add(into, name, error);
    if (!file)
        return false;

    for (size_t index = 0; index < count; index++) {
        char *path = memory_format("%s/%s", folders[index], name);
        bool ok = copy_rows(path, index == 0, file, error);
        free(path);
        if (!ok)
            return false;
    }
    return true;
}

bool shard_merge_rows(const char *const *folders, size_t count, struct folder *into,
                      struct error *error)
{
    if (!concatenate(folders, count, "requests.csv", into, error))
        return false;
    return concatenate(folders, count, "jobs.csv", into, error);
}
