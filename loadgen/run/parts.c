#include "loadgen/run/parts.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/io/json.h"
#include "base/util/memory.h"
#include "base/util/version.h"
#include "loadgen/run/campaign.h"
#include "loadgen/tracking/verdict.h"

struct joining {
    json_t *summary, *first; // the second is the first folder's part
    const char *first_folder;
    const char **folders_by_shard;
    size_t shards;
    double earliest, latest; // starts
    bool targets_differ;
    struct tally tally;
    struct arena arena;
};

void part_write(const struct tally *tally, uint64_t fingerprint, size_t shard, size_t shards,
                FILE *file)
{
    json_t *part =
        json_pack("{si ss sI sI so}", "format", RESULT_FORMAT, "fingerprint",
                  phrase_of("%llx", (unsigned long long)fingerprint).text, "shard",
                  (json_int_t)shard, "shards", (json_int_t)shards, "tally", tally_saved(tally));
    json_dumpf(part, file, JSON_COMPACT);
    fputc('\n', file);
    json_decref(part);
}

static bool damaged(const char *folder, struct error *error)
{
    return fail(error,
                "%s is not a shard of a stress test, or is damaged; name the --out folders of "
                "`stress --shard`",
                folder);
}

static bool place(struct joining *joining, const char *folder, json_t *part, struct error *error)
{
    double shard = json_figure(part, "shard");
    double shards = json_figure(part, "shards");
    if (json_figure(part, "format") > RESULT_FORMAT)
        return fail(error, "%s is a result of a newer Headroom; use that one", folder);
    if (!(shard >= 0 && shard < shards && shards <= MILLION))
        return damaged(folder, error);
    if (!joining->first) {
        joining->first = json_incref(part);
        joining->first_folder = folder;
        joining->shards = (size_t)shards;
        joining->folders_by_shard =
            arena_zeroed(&joining->arena, (size_t)shards + 1, sizeof(char *));
    }
    if ((size_t)shards != joining->shards ||
        strcmp(json_text(part, "fingerprint"), json_text(joining->first, "fingerprint")) != 0)
        return fail(error,
                    "%s and %s are not of one test: they differ in the scenario, seed, speed, "
                    "API, goals, --keep, --start-at or number of shards",
                    joining->first_folder, folder);
    const char **taken = &joining->folders_by_shard[(size_t)shard];
    if (*taken)
        return fail(error, "%s and %s both hold shard %.0f; name each once", *taken, folder, shard);
    *taken = folder;
    return tally_load(&joining->tally, json_object_get(part, "tally")) || damaged(folder, error);
}

static bool take_summary(struct joining *joining, const char *folder, json_t *summary,
                         struct error *error)
{
    uint32_t ending = names_find(NAMES(ENDING_NAMES), json_text(summary, "ending"));
    double start = json_figure(summary, "started_at");
    if (ending == NO_INDEX || isnan(start))
        return damaged(folder, error);
    if (!joining->summary) {
        joining->summary = json_deep_copy(summary);
        json_put(joining->summary, "runs", json_array());
    }
    json_array_extend(json_object_get(joining->summary, "runs"), json_object_get(summary, "runs"));
    if (ending > names_find(NAMES(ENDING_NAMES), json_text(joining->summary, "ending")))
        json_put(joining->summary, "ending", json_string(ENDING_NAMES[ending]));
    joining->targets_differ |=
        strcmp(json_text(summary, "target.url"), json_text(joining->summary, "target.url")) != 0;
    joining->earliest = fmin(joining->earliest, start);
    joining->latest = fmax(joining->latest, start);
    return true;
}

static bool take(struct joining *joining, const char *folder, struct error *error)
{
    json_t *part = json_load_file(arena_format(&joining->arena, "%s/" PART_FILE, folder), 0, NULL);
    json_t *summary =
        json_load_file(arena_format(&joining->arena, "%s/summary.json", folder), 0, NULL);
    bool taken =
        place(joining, folder, part, error) && take_summary(joining, folder, summary, error);
    json_decref(part);
    json_decref(summary);
    return taken;
}

static bool conclude(struct joining *joining, struct warnings *warnings, struct error *error)
{
    for (size_t shard = 0; shard < joining->shards; shard++)
        if (!joining->folders_by_shard[shard])
            return fail(error, "shard %zu/%zu is missing; name its folder too", shard,
                        joining->shards);
    if (joining->latest - joining->earliest > 1)
        warn(warnings,
             "the shards started up to %s apart, and each counts time from its own start; give "
             "them all one --start-at",
             human_duration(joining->latest - joining->earliest).text);
    json_t *summary = joining->summary;
    if (joining->targets_differ)
        warn(warnings, "the shards name different targets, which are taken for one head");
    json_t *judged = json_incref(json_object_get(summary, "goals"));
    const char **texts = arena_zeroed(&joining->arena, json_array_size(judged), sizeof *texts);
    for (size_t index = 0; index < json_array_size(judged); index++)
        texts[index] = json_text(json_array_get(judged, index), "goal");
    // These are of one shard alone.
    json_object_del(summary, "shard");
    json_object_del(summary, "plan");
    json_put_number(summary, "started_at", joining->earliest);
    tally_put_figures(&joining->tally, summary);
    struct goals goals;
    bool parsed =
        verdict_parse_goals(&goals, texts, json_array_size(judged), false, &joining->arena, error);
    if (parsed)
        verdict_judge(goals, summary);
    json_decref(judged);
    return parsed;
}

json_t *parts_join(const char *const *folders, size_t count, struct warnings *warnings,
                   struct error *error)
{
    struct joining *joining = memory_zeroed(1, sizeof *joining);
    joining->earliest = INFINITY;
    size_t taken = 0;
    while (taken < count && take(joining, folders[taken], error))
        taken++;
    json_t *summary =
        taken == count && conclude(joining, warnings, error) ? json_incref(joining->summary) : NULL;
    json_decref(joining->summary);
    json_decref(joining->first);
    tally_clear(&joining->tally);
    arena_free(&joining->arena);
    free(joining);
    return summary;
}

static bool copy_rows(const char *folder, const char *name, bool with_header, FILE *into,
                      struct error *error)
{
    char *path = memory_format("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    for (int letter; file && (letter = getc_unlocked(file)) != EOF; with_header |= letter == '\n')
        if (with_header)
            putc_unlocked(letter, into);
    bool copied =
        (file && !ferror(file)) || fail(error, "cannot read %s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    free(path);
    return copied;
}

bool parts_copy_rows(const char *const *folders, size_t count, struct folder *into,
                     struct error *error)
{
    static const char *const FILES[] = {"requests.csv", "jobs.csv"};
    for (size_t name = 0; name < LENGTH(FILES); name++) {
        FILE *file = folder_add(into, FILES[name], error);
        for (size_t index = 0; index < count; index++)
            if (!file || !copy_rows(folders[index], FILES[name], index == 0, file, error))
                return false;
    }
    return true;
}
