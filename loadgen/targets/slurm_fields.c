#include "loadgen/targets/slurm_fields.h"

#include <string.h>

#include "base/io/json.h"

// A warning may quote a value that differs from job to job.
enum { MAX_WARNINGS = 30 };

static bool begins_with(const char *text, const char *beginning)
{
    return strncmp(text, beginning, strlen(beginning)) == 0;
}

// The field of the job that an error or a warning is about; empty if none.
static struct phrase field_of(const json_t *remark)
{
    static const char PATH[] = "#/job/";
    static const char UNKNOWN[] = "Unknown key \""; // v0.0.38 gives no path
    const char *source = json_text(remark, "source");
    const char *description = json_text(remark, "description");
    const char *name = "";
    if (begins_with(source, PATH))
        name = source + strlen(PATH);
    else if (begins_with(description, UNKNOWN))
        name = description + strlen(UNKNOWN);
    return phrase_of("%.*s", (int)min_i64((int64_t)strcspn(name, "/[\""), 60), name);
}

static struct quote words_of(const struct target *target, const json_t *remark)
{
    const char *description = json_text(remark, "description");
    return target_quote(target, (struct span){description, strchr(description, '\0')});
}

static bool refuse(const struct target *target, const json_t *remark, struct error *error)
{
    struct phrase field = field_of(remark);
    if (json_object_get(target->fields, field.text))
        return fail(error,
                    "--field %s: Slurm does not take it (%s), so the test was stopped. Write it as "
                    "API v0.0.%d has it in a `job`, which is not always as sbatch does",
                    field.text, words_of(target, remark).text, target->version);
    return fail(error,
                "Slurm ignores a field that `stress` needs (%s), so the test was stopped; try "
                "another --api-version than v0.0.%d",
                words_of(target, remark).text, target->version);
}

// Slurm warns too where it converts a value, such as a number to a name, and then uses it. Where it
// cannot, it gives neither a job nor an error.
static bool is_dropped(const struct target *target, const json_t *warning, bool has_verdict)
{
    struct phrase field = field_of(warning);
    const char *description = json_text(warning, "description");
    if (!json_object_get(target->fields, field.text))
        return *field.text && begins_with(description, "Ignoring unknown field");
    return !has_verdict || !begins_with(description, "Expected OpenAPI type");
}

static bool check_remarks(const struct target *target, const json_t *answer,
                          struct warnings *warnings, struct error *error)
{
    bool made_job = json_figure(answer, "job_id") > 0;
    bool is_refused = json_array_size(json_object_get(answer, "errors")) > 0;
    size_t index;
    const json_t *remark;
    json_array_foreach (json_object_get(answer, "errors"), index, remark)
        if (json_object_get(target->fields, field_of(remark).text))
            return refuse(target, remark, error);
    json_array_foreach (json_object_get(answer, "warnings"), index, remark) {
        if (is_dropped(target, remark, made_job || is_refused))
            return refuse(target, remark, error);
        if (warnings && intern_count(&warnings->texts) < MAX_WARNINGS)
            warn(warnings, "Slurm warns of a submit: %s", words_of(target, remark).text);
    }
    return true;
}

bool slurm_check_fields(const struct target *target, struct span answer, struct warnings *warnings,
                        struct error *error)
{
    if (!skim_first(skim_member(answer, "warnings")).start &&
        !skim_first(skim_member(answer, "errors")).start)
        return true;
    json_t *tree = json_loadb(answer.start, (size_t)(answer.end - answer.start), 0, NULL);
    bool is_sound = check_remarks(target, tree, warnings, error);
    json_decref(tree);
    return is_sound;
}
