#include "cli/commands/request_fields.h"

#include <unistd.h>

#include "base/io/doc_read.h"
#include "base/util/strings.h"
#include "sim/scenario/site/folder.h"
#include "workloads/kubernetes/contents.h"

static bool is_map(const char *value)
{
    return value[strspn(value, " ")] == '{';
}

// A job script may well have a manifest within it.
static bool is_manifest(const char *path, struct file_cache *files)
{
    struct error ignored;
    if (access(path, R_OK) != 0 || site_is_folder(path))
        return false;

    const struct text *text = file_cache_peek(files, path, &ignored);
    return text && !starts_with(text->bytes, "#!") && kube_text_recognise(text);
}

bool request_fields_are_in(const char *value, struct file_cache *files)
{
    return is_map(value) || is_manifest(value, files);
}

static bool read_map(struct request_fields *fields, const char *value, struct error *error)
{
    static const enum field OF_A_WORKLOAD[] = {FIELD_SUBMIT,          FIELD_RUNTIME, FIELD_CANCEL,
                                               FIELD_ALREADY_RUNNING, FIELD_SBATCH,  FIELD_PEERS};
    struct origin origin = {.source = "--request"};
    const struct doc *map;
    if (!doc_read(value, origin, &fields->arena, &map, error) ||
        !job_spec_read(&fields->spec, map, &fields->arena, error))
        return false;

    for (size_t index = 0; index < LENGTH(OF_A_WORKLOAD); index++)
        if (job_spec_has(&fields->spec, OF_A_WORKLOAD[index]))
            return fail_at(error, origin,
                           "`%s` has no meaning here; give only what the job asks for, as in "
                           "'{gpus: 8, limit: 4h}'",
                           FIELDS[OF_A_WORKLOAD[index]].name);
    if (job_spec_number(&fields->spec, FIELD_LIMIT, 0) < 0)
        return fail_at(error, origin, "give the `limit` as a duration, such as 4h");
    return true;
}

bool request_fields_read(struct request_fields *fields, const char *value, struct file_cache *files,
                         struct warnings *warnings, struct error *error)
{
    if (is_map(value))
        return read_map(fields, value, error);

    const struct text *text = file_cache_text(files, value, NULL, error);
    return text && kube_request_read(&fields->manifest, text, &fields->spec, warnings, error);
}

void request_fields_free(struct request_fields *fields)
{
    arena_free(&fields->arena);
    kube_dump_free(&fields->manifest);
}
