#include "workloads/requests/job_spec_write.h"

#include "base/io/doc_read.h"
#include "base/io/doc_write.h"
#include "base/io/json.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "workloads/model/request_source.h"

// Sets the fields that have this home from `members`, which is that struct.
static void load_fields(struct job_spec *spec, enum field_home home, const void *members)
{
    for (enum field field = 0; field < FIELD_COUNT; field++) {
        if (FIELDS[field].home != home)
            continue;

        // A missing text or list is NULL, which is also 0 as a number.
        union value value = field_load(field, members);
        if (value.number != 0 || field_has_flag(field, FIELD_SHOWS_ZERO))
            job_spec_set(spec, field, value);
    }
}

void job_spec_of_request(struct job_spec *spec, const struct request *request)
{
    *spec = (struct job_spec){0};
    load_fields(spec, FIELD_HOME_REQUEST, request);
    load_fields(spec, FIELD_HOME_QUEUE, &request_ext(request)->queue);
    load_fields(spec, FIELD_HOME_SOURCE, request_source(request));

    // These follow from the other fields.
    if (request->gpu_busy == request_gpu_per_device(request))
        job_spec_unset(spec, FIELD_GPU_BUSY);
    if (!job_spec_has(spec, FIELD_CHECKPOINT))
        job_spec_unset(spec, FIELD_CHECKPOINT_COST);
    spec->given &= ~fields_replaced_by(spec->given);
}

static void set_time_unless_never(struct job_spec *spec, enum field field, int64_t time)
{
    if (time != NEVER)
        job_spec_set_number(spec, field, time);
}

void job_spec_of_job(struct job_spec *spec, const struct workload *workload, const struct job *job)
{
    job_spec_of_request(spec, workload_request(workload, job->request));
    spec->stream = intern_at(&workload->streams, job->stream);
    job_spec_set_text(spec, FIELD_USER, intern_at(&workload->users, job->user));

    set_time_unless_never(spec, FIELD_SUBMIT, job->submit);
    set_time_unless_never(spec, FIELD_RUNTIME, job->runtime);
    set_time_unless_never(spec, FIELD_LIMIT, job->limit);
    set_time_unless_never(spec, FIELD_CANCEL, job->cancel);
    set_time_unless_never(spec, FIELD_RECORDED_WAIT, job->recorded_wait);
    if (job->already_running)
        job_spec_set_number(spec, FIELD_ALREADY_RUNNING, true);
}

void job_spec_to_send(struct job_spec *spec, const struct request *request)
{
    job_spec_of_request(spec, request);
    spec->given &= ~field_set_with_flags(spec->given, FIELD_IS_NOT_SENT);
}

// The word that stands for this number in the field, such as `true`; or NULL.
static const char *keyword_for(enum field field, int64_t number)
{
    const struct keyword *keyword = FIELDS[field].keywords;
    for (; keyword && keyword->word; keyword++)
        if (keyword->number == number)
            return keyword->word;
    return NULL;
}

static struct phrase quantity_text(enum quantity quantity, int64_t number)
{
    switch (quantity) {
    case QUANTITY_DURATION:
    case QUANTITY_FACTOR: // it counts millionths, as a duration does
        return exact_seconds(number);
    case QUANTITY_RATE:
        return phrase_of("%.80s/d", exact_seconds(number).text);
    case QUANTITY_MEMORY:
    case QUANTITY_MEBIBYTES:
        return phrase_of("%.80sMiB", exact_mebibytes(number).text);
    case QUANTITY_AMOUNT:
    case QUANTITY_FRACTION:
    case QUANTITY_GPUS:
        return exact_amount(number);
    case QUANTITY_COUNT:
        break;
    }
    return exact_count(number);
}

static void append_number(byte_array *text, enum field field, int64_t number)
{
    const char *keyword = keyword_for(field, number);
    if (keyword) {
        bytes_put(text, keyword);
        return;
    }

    if (number < 0)
        bytes_put(text, "-");
    bytes_put(text, quantity_text(FIELDS[field].quantity, llabs(number)).text);
}

// Only `sbatch` can ask for more than a field can say, and its options are written too.
static bool reads_back(const struct resource *resource)
{
    return resource->amount <= AMOUNT_MAX;
}

// Resources or labels as a map of texts, in `arena`; NULL if there are none.
static const struct doc *map_of(enum field field, union value value, struct arena *arena)
{
    struct origin nowhere = {0};
    const struct doc *map = NULL;
    if (FIELDS[field].kind == FIELD_KIND_LABELS) {
        for (const struct label *label = value.labels; label && label->name; label++)
            map = doc_with(arena, map, label->name, doc_text(arena, label->value, nowhere));
        return map;
    }

    for (const struct resource *each = value.resources; each && each->name; each++) {
        if (!reads_back(each))
            continue;
        const char *amount = arena_text(arena, exact_amount(each->amount).text);
        map = doc_with(arena, map, each->name, doc_text(arena, amount, nowhere));
    }
    return map;
}

static void append_yaml_map(byte_array *text, enum field field, union value value)
{
    struct arena arena = {0};
    const struct doc *map = map_of(field, value, &arena);

    struct error ignored; // none can come, as the names were read as UTF-8
    char *yaml = NULL;
    if (map)
        yaml = doc_to_yaml(map, 0, &ignored);
    bytes_put(text, yaml ? yaml : "");

    free(yaml);
    arena_free(&arena);
}

void job_spec_append_text(byte_array *text, const struct job_spec *spec, enum field field)
{
    union value value = spec->values[field];
    if (FIELDS[field].kind == FIELD_KIND_NUMBER)
        append_number(text, field, value.number);
    else if (FIELDS[field].kind == FIELD_KIND_TEXT)
        bytes_put(text, value.text);
    else
        append_yaml_map(text, field, value);
}

static void append_json_number(byte_array *json, enum field field, int64_t number)
{
    enum quantity quantity = FIELDS[field].quantity;
    if (quantity == QUANTITY_MEMORY) {
        json_append_string(json, phrase_of("%lldB", (long long)number).text);
        return;
    }

    bool is_plain_number =
        !keyword_for(field, number) && quantity != QUANTITY_RATE && quantity != QUANTITY_MEBIBYTES;
    const char *quote = is_plain_number ? "" : "\"";
    bytes_put(json, quote);
    append_number(json, field, number);
    bytes_put(json, quote);
}

static void append_json_resources(byte_array *json, const struct resource *resources)
{
    bytes_put(json, "{");
    for (const struct resource *each = resources; each && each->name; each++) {
        if (!reads_back(each))
            continue;
        json_append_key(json, each->name);
        bytes_put(json, exact_amount(each->amount).text);
    }
    bytes_put(json, "}");
}

void json_append_labels(byte_array *json, const struct label *labels)
{
    bytes_put(json, "{");
    for (const struct label *label = labels; label && label->name; label++) {
        json_append_key(json, label->name);
        json_append_string(json, label->value);
    }
    bytes_put(json, "}");
}

// The amounts are strings, since they are kept as they were written, and may have units.
static void append_json_bundles(byte_array *json, const char *yaml)
{
    struct arena arena = {0};
    struct error error;
    const struct doc *list = NULL;
    bool is_read = doc_read(yaml, (struct origin){.source = "bundles"}, &arena, &list, &error);
    INVARIANT(is_read && list);

    bytes_put(json, "[");
    for (size_t index = 0; index < list->count; index++) {
        const struct doc *bundle = list->items[index].value;
        bytes_put(json, index == 0 ? "{" : ",{");
        for (size_t item = 0; item < bundle->count; item++) {
            json_append_key(json, bundle->items[item].key);
            json_append_string(json, bundle->items[item].value->text);
        }
        bytes_put(json, "}");
    }
    bytes_put(json, "]");
    arena_free(&arena);
}

static void append_json_value(byte_array *json, enum field field, union value value)
{
    if (field == FIELD_BUNDLES) {
        append_json_bundles(json, value.text);
        return;
    }

    switch (FIELDS[field].kind) {
    case FIELD_KIND_NUMBER:
        append_json_number(json, field, value.number);
        break;
    case FIELD_KIND_TEXT:
        json_append_string(json, value.text);
        break;
    case FIELD_KIND_RESOURCES:
        append_json_resources(json, value.resources);
        break;
    case FIELD_KIND_LABELS:
        json_append_labels(json, value.labels);
        break;
    }
}

void job_spec_append_json(byte_array *json, const struct job_spec *spec)
{
    bytes_put(json, "{");
    for (field_set rest = spec->given; rest; rest = field_set_rest(rest)) {
        enum field field = field_set_first(rest);
        json_append_key(json, FIELDS[field].name);
        append_json_value(json, field, spec->values[field]);
    }
    bytes_put(json, "}");
}
