#include "tests/fuzz/targets.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/io/manifest.h"
#include "base/metrics/goal.h"
#include "base/util/date.h"
#include "base/util/memory.h"
#include "cli/summary/view.h"
#include "loadgen/run/parts.h"
#include "loadgen/targets/target.h"
#include "sim/study/axis.h"
#include "sim/study/shards.h"

void fuzz_put_file(const char *path, const char *bytes, size_t size)
{
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    INVARIANT(file >= 0 && write(file, bytes, size) == (ssize_t)size &&
              ftruncate(file, (off_t)size) == 0);
    close(file);
}

// The values of options.
static void fuzz_words(const char *bytes, size_t size)
{
    (void)size;
    struct arena arena = {0};
    struct error error;
    int64_t number;
    for (enum quantity quantity = 0; quantity <= QUANTITY_RATE; quantity++)
        INVARIANT(!quantity_parse(quantity, bytes, &number, &error) ||
                  (number >= 0 && number <= quantity_max(quantity)));
    for (enum date_order order = 0; order <= DATE_MONTH_FIRST; order++)
        date_parse(bytes, order, &number);
    goals_parse(&(struct goals){0}, &bytes, 1, NULL, &arena, &error);
    shard_parse(bytes, &(struct shard){0}, &error);
    struct axis axis;
    if (axis_parse(&axis, bytes, &arena, &error)) {
        axis_value(&axis, axis.count - 1, &arena);
        json_decref(axis_json(&axis, 0));
    }
    arena_free(&arena);
}

static void read_record(void *api, struct span record)
{
    struct sighting sighting = {0};
    byte_array text = {0};
    if (((const struct api *)api)->read_record(record, &sighting))
        skim_text(sighting.mark, &text);
    target_quote(&(struct target){0}, sighting.message);
    array_free(&text);
}

// What a head says to `stress`.
static void fuzz_answers(const char *bytes, size_t size)
{
    const struct api *const apis[] = {&RAY_API, &SLURM_API};
    for (size_t index = 0; index < LENGTH(apis); index++) {
        struct target target = {.api = apis[index]};
        for (enum call_kind kind = 0; kind < CALL_KINDS; kind++)
            for (int status = 200; status <= 500; status += 300)
                target_quote(&target, target_rule(&target, kind,
                                                  &(struct reply){.status = status,
                                                                  .body = {bytes, bytes + size}})
                                          .sample);
        if (target.api->check_submit)
            target.api->check_submit(&target, (struct span){bytes, bytes + size}, NULL,
                                     &(struct error){0});
        struct splitter splitter = {.key = apis[index]->list_key, read_record, (void *)apis[index]};
        splitter_feed(&splitter, bytes, size / 2);
        splitter_feed(&splitter, bytes + size / 2, size - size / 2);
        splitter_is_whole(&splitter);
        splitter_free(&splitter);
    }
}

// The files of a result, which somebody may have edited.
static void fuzz_results(const char *bytes, size_t size)
{
    struct arena arena = {0};
    struct error error;
    struct warnings warnings = {0};
    const char *const names[] = {MANIFEST, "shard.jsonl", PART_FILE, "summary.json"};
    for (size_t index = 0; index < LENGTH(names); index++)
        fuzz_put_file(names[index], bytes, size);
    entry_array entries = {0};
    manifest_read(AT_FDCWD, &entries, &arena);
    array_free(&entries);
    const char *const here[] = {"."};
    struct sweep sweep = {0};
    shards_merge(&sweep, (struct texts){here, 1}, &arena, &error);
    sweep_free(&sweep);
    json_decref(parts_join(here, 1, &warnings, &error));
    json_t *summary = json_loadb(bytes, size, 0, NULL);
    struct sheet sheet = {0};
    view_summary(&sheet, summary, "name");
    sheet_free(&sheet);
    json_decref(summary);
    warnings_free(&warnings);
    arena_free(&arena);
}

static const struct fuzz_target TARGETS[] = {{"scenario", fuzz_scenario}, {"trace", fuzz_trace},
                                             {"cluster", fuzz_cluster},   {"sbatch", fuzz_sbatch},
                                             {"words", fuzz_words},       {"answers", fuzz_answers},
                                             {"results", fuzz_results},   {"head", fuzz_head}};

struct names fuzz_targets(void)
{
    return NAMES(TARGETS);
}

void fuzz_try(const char *target, const void *bytes, size_t size)
{
    uint32_t row = names_find(NAMES(TARGETS), target);
    INVARIANT(row != NO_INDEX);
    char *ended = memory_zeroed(size + 1, 1);
    TARGETS[row].take(memcpy(ended, bytes, size), size);
    free(ended);
}
