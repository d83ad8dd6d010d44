#include "tests/fuzz/targets.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/io/manifest.h"
#include "base/io/splitter.h"
#include "base/metrics/goal.h"
#include "base/util/date.h"
#include "base/util/memory.h"
#include "cli/regressions/side_by_side.h"
#include "cli/summary/checks.h"
#include "cli/summary/summary_sheet.h"
#include "loadgen/http/kubeconfig.h"
#include "loadgen/run/shard_merge.h"
#include "loadgen/targets/quote.h"
#include "sim/capture/kube_capture.h"
#include "sim/capture/kube_page.h"
#include "sim/capture/pseudonyms.h"
#include "sim/capture/slurm_exports.h"
#include "sim/capture/slurm_jobs.h"
#include "sim/capture/slurm_output.h"
#include "sim/scenario/site/capture_note.h"
#include "sim/study/axis.h"
#include "sim/study/shards.h"

void fuzz_put_file(const char *path, const char *bytes, size_t size)
{
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    INVARIANT(file >= 0);

    ssize_t written = write(file, bytes, size);
    int truncated = ftruncate(file, (off_t)size);
    INVARIANT(written == (ssize_t)size && truncated == 0);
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
        if (quantity_parse(quantity, bytes, &number, &error))
            INVARIANT(number >= 0 && number <= quantity_max(quantity));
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

static void read_record(void *context, const struct span *values)
{
    const struct target *target = context;
    struct job_status status = {0};
    byte_array text = {0};
    if (target->api->read_status(values, &status))
        skim_text(status.tag, &text);
    quote_of(target, status.message);
    array_free(&text);
}

// As a watch's line, and as the envelope of a page. The line's object is read as each kind.
static void read_as_change(struct target *target, struct span line)
{
    const struct pod_api *pods = target->api->pods;
    pods->read_page(line);

    struct span values[SPLITTER_MAX_WANTED];
    skim_members(pods->read_change(line).object, *target->api->record_keys, values);
    read_record(target, values);
    quote_of(target, pods->read_pod(values).message);
    quote_of(target, pods->read_refusal(values).message);
}

static void read_as_answer(const struct target *target, struct span body)
{
    static const int HTTP_STATUSES[] = {200, 500};

    for (enum call_kind kind = 0; kind < CALL_KINDS; kind++) {
        for (size_t index = 0; index < LENGTH(HTTP_STATUSES); index++) {
            struct http_response response = {.status = HTTP_STATUSES[index], .body = body};
            struct call_result result = target_read_response(target, kind, &response);
            quote_of_error(target, &result);
        }
    }

    struct error error;
    if (target->api->check_submit_answer)
        target->api->check_submit_answer(target, body, NULL, &error);
}

static void read_as_list(struct target *target, const char *bytes, size_t size)
{
    struct splitter splitter = {
        .key = target->api->list_key,
        .wanted = *target->api->record_keys,
        .take = read_record,
        .context = target,
    };
    splitter_feed(&splitter, bytes, size / 2);
    splitter_feed(&splitter, bytes + size / 2, size - size / 2);
    splitter_is_whole(&splitter);
    splitter_free(&splitter);
}

// What a head says to `stress`.
static void fuzz_answers(const char *bytes, size_t size)
{
    for (size_t api = 0; api < target_api_count(); api++) {
        struct target target;
        struct error error;
        bool is_known = target_init(&target, target_api_name(api), &error);
        INVARIANT(is_known);

        read_as_answer(&target, (struct span){.start = bytes, .end = bytes + size});
        read_as_list(&target, bytes, size);
        if (target_has_pods(&target))
            read_as_change(&target, (struct span){.start = bytes, .end = bytes + size});
        target_free(&target);
    }
}

// Compares the result in the working folder with itself, as a baseline and as a series.
static void compare_with_itself(struct arena *arena)
{
    const char *const paths[] = {".", ".", ".", ".", "."};
    struct saved_results results;
    struct error error;
    if (saved_results_read(&results, paths, LENGTH(paths), arena, NULL, &error)) {
        json_t *summary =
            side_by_side_summary(results, (struct judging){.baseline_count = 1}, NULL);
        struct sheet sheet = {0};
        sheet_fill(&sheet, summary, NULL);
        check_list checks = checks_of(&sheet, summary, false);
        array_free(&checks);
        sheet_free(&sheet);
        json_decref(summary);
    }
    saved_results_free(&results);
}

// The files of a result, which somebody may have edited.
static void fuzz_results(const char *bytes, size_t size)
{
    struct arena arena = {0};
    struct error error;
    struct warnings warnings = {0};
    const char *const names[] = {MANIFEST, "shard.jsonl", TEST_SHARD_FILE, "summary.json"};
    for (size_t index = 0; index < LENGTH(names); index++)
        fuzz_put_file(names[index], bytes, size);
    manifest_entries entries = {0};
    manifest_read(AT_FDCWD, &entries, &arena);
    array_free(&entries);
    const char *const here[] = {"."};
    struct sweep sweep = {0};
    shards_merge(&sweep, (struct texts){here, 1}, &arena, &error);
    sweep_free(&sweep);
    json_decref(shard_merge_summary(here, 1, &warnings, &error));
    compare_with_itself(&arena);
    json_t *summary = json_loadb(bytes, size, 0, NULL);
    struct sheet sheet = {0};
    sheet_fill(&sheet, summary, "name");
    sheet_free(&sheet);
    json_decref(summary);
    warnings_free(&warnings);
    arena_free(&arena);
}

static void anonymize_values(const struct records *records)
{
    struct pseudonyms pseudonyms = {0};
    byte_array text = {0};
    for (size_t place = 0; place < records->values.count; place++) {
        const struct record_value *value = &records->values.items[place];
        pseudonyms_note(&pseudonyms, value->field->kind, value->text);
        pseudonyms_note_node(&pseudonyms, value->text);
        pseudonyms_replace(&pseudonyms, value->field->kind, value->text, &text);
    }

    // A line end would let a value pass for another record.
    INVARIANT(!text.items || !strchr(text.items, '\n'));
    array_free(&text);
    pseudonyms_free(&pseudonyms);
}

static void capture_kubernetes_page(const char *page)
{
    struct kube_pseudonyms pseudonyms = {0};
    byte_array next = {0};
    FILE *nowhere = memory_checked(fopen("/dev/null", "we"));
    for (enum kube_kind kind = 0; kind < KUBE_KINDS; kind++) {
        struct kube_list list = {.api_version = "v1",
                                 .kind = KUBE_KIND_INFO[kind].kind,
                                 .fields = KUBE_KIND_INFO[kind].fields,
                                 .pseudonyms = &pseudonyms,
                                 .file = nowhere};
        kube_list_add_page(&list, page, &next);
    }

    fclose(nowhere);
    array_free(&next);
    kube_pseudonyms_free(&pseudonyms);
}

// What Slurm's commands and kubectl print to `capture`, and the note that it leaves.
static void fuzz_capture(const char *bytes, size_t size)
{
    capture_kubernetes_page(bytes);

    struct error error;
    for (enum slurm_export export = 0; export < SLURM_EXPORTS; export ++) {
        const struct export_command *type = &SLURM_EXPORT_COMMANDS[export];
        struct records records = {.fields = type->fields};
        if (type->form == FORM_SETTINGS)
            output_read_settings(&records, bytes);
        else if (type->form == FORM_RECORDS)
            output_read_records(&records, bytes);
        else if (type->form == FORM_JOBS)
            output_read_jobs(&records, bytes, &(struct records){0});
        else
            output_read_table(&records, bytes, "|", &error);
        anonymize_values(&records);
        records_clear(&records);
    }

    struct text text;
    fuzz_put_file(CAPTURE_NOTE_FILE, bytes, size);
    if (!text_load(&text, CAPTURE_NOTE_FILE, NULL, &error))
        return;

    struct arena arena = {0};
    capture_note_read(&(struct capture_note){0}, &text, &arena, &error);
    arena_free(&arena);
    text_free(&text);
}

// No plugin is run.
static void fuzz_kubeconfig(const char *bytes, size_t size)
{
    struct kubeconfig config;
    struct error error;
    fuzz_put_file("kubeconfig", bytes, size);
    kubeconfig_load(&config, "kubeconfig", NULL, false, &error);
    kubeconfig_free(&config);
}

static const struct fuzz_target TARGETS[] = {
    {"scenario", fuzz_scenario}, {"script", fuzz_script},   {"trace", fuzz_trace},
    {"cluster", fuzz_cluster},   {"sbatch", fuzz_sbatch},   {"words", fuzz_words},
    {"answers", fuzz_answers},   {"results", fuzz_results}, {"head", fuzz_head},
    {"site", fuzz_site},         {"capture", fuzz_capture}, {"kubeconfig", fuzz_kubeconfig}};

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
