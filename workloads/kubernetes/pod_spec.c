#include "workloads/kubernetes/pod_spec.h"

#include <math.h>

#include "base/util/bytes.h"
#include "base/util/format.h"
#include "base/util/memory.h"
#include "base/util/strings.h"
#include "base/util/utf8.h"
#include "workloads/kubernetes/fields.h"
#include "workloads/model/request_source.h"

// The fields that are read, and those that look like them.
static const char *const SPEC_FIELDS[] = {
    "containers",        "initContainers", "nodeSelector",     "nodeName",
    "tolerations",       "affinity",       "resources",        "resourceClaims",
    "priorityClassName", "priority",       "preemptionPolicy", "activeDeadlineSeconds",
    "hostname",
};

void pod_spec_refuse(struct pod_spec *pod, const char *format, ...)
{
    if (pod->refusal)
        return;

    struct phrase reason;
    va_list arguments;
    va_start(arguments, format);
    utf8_vformat(reason.text, sizeof reason.text, format, arguments);
    va_end(arguments);
    pod->refusal = arena_format(pod->arena, "the API would refuse it: %s", reason.text);
}

void pod_spec_add_fact(struct pod_spec *pod, const char *key, const char *value)
{
    INVARIANT(pod->fact_count < MAX_POD_FACTS);
    pod->facts[pod->fact_count] =
        (struct label){.name = key, .value = arena_text(pod->arena, value)};
    pod->fact_count++;
}

static void append_words(byte_array *line, const struct doc *words)
{
    for (size_t index = 0; index < doc_count(words, DOC_LIST); index++) {
        bytes_put(line, line->count > 0 ? " " : "");
        bytes_put(line, doc_text_at(words->items[index].value, ""));
    }
}

// Moves past a word that starts the line, whatever folder comes before it.
static bool skip_word(const char **line, const char *word)
{
    size_t length = strcspn(*line, " ");
    const char *slash = memrchr(*line, '/', length);
    const char *name = slash ? slash + 1 : *line;
    if ((size_t)(*line + length - name) != strlen(word) || !starts_with(name, word))
        return false;

    *line += length + strspn(*line + length, " ");
    return true;
}

// For a line such as `sleep 90` or `sh -c sleep 2h`; NEVER for any other.
static int64_t sleep_of_line(const char *line)
{
    static const char UNITS[] = "smhd";
    static const int64_t UNIT_TIMES[] = {SECOND, MINUTE, HOUR, DAY};
    if ((skip_word(&line, "sh") || skip_word(&line, "bash")) && !skip_word(&line, "-c"))
        return NEVER;
    if (!skip_word(&line, "sleep") || !strspn(line, "0123456789."))
        return NEVER;

    char *end;
    double time = strtod(line, &end);
    const char *unit = *end ? strchr(UNITS, *end) : NULL;
    time *= (double)UNIT_TIMES[unit ? unit - UNITS : 0];
    if (unit)
        end++;

    bool is_all = end[strspn(end, " ;\n")] == '\0';
    return is_all && time <= (double)YEAR ? llround(time) : NEVER;
}

// A pod ends with the last of its containers.
static int64_t find_sleep(const struct doc *containers)
{
    int64_t longest = containers->count > 0 ? 0 : NEVER;
    byte_array line = {0};
    for (size_t index = 0; index < containers->count; index++) {
        line.count = 0;
        bytes_put(&line, "");
        append_words(&line, doc_get(containers->items[index].value, "command"));
        append_words(&line, doc_get(containers->items[index].value, "args"));
        longest = max_i64(longest, sleep_of_line(line.items));
    }
    array_free(&line);
    return longest;
}

static bool read_priority(struct pod_spec *pod, const struct doc *spec, struct error *error)
{
    int64_t priority = NEVER;
    if (!kube_signed_at(spec, "priority", &priority, error))
        return false;
    if (priority != NEVER)
        job_spec_set_number(&pod->fields, FIELD_PRIORITY, priority);

    if (kube_has(spec, "priorityClassName"))
        job_spec_set_text(&pod->fields, FIELD_PRIORITY_CLASS,
                          doc_text_at(spec, "priorityClassName"));
    if (kube_text_is(spec, "preemptionPolicy", "Never"))
        job_spec_set_number(&pod->fields, FIELD_PREEMPTS, CHOICE_NO);
    return true;
}

static bool read_times(struct pod_spec *pod, const struct doc *spec, struct error *error)
{
    const struct doc *containers;
    if (!kube_list_of_maps_at(spec, "containers", &containers, error))
        return false;
    if (containers->count == 0)
        return fail_at(error, pod->fields.origin,
                       "this has no spec.containers; add them, or check the indents");

    pod->sleep = find_sleep(containers);
    pod->limit = NEVER;
    return kube_seconds_at(spec, "activeDeadlineSeconds", &pod->limit, error);
}

bool pod_spec_check_not_within(const struct doc *map, struct error *error)
{
    static const char *const KEYS[] = {"containers",       "initContainers", "nodeSelector",
                                       "nodeName",         "tolerations",    "affinity",
                                       "priorityClassName"};
    for (size_t index = 0; index < doc_count(map, DOC_MAP); index++) {
        const struct doc_item *item = &map->items[index];
        if (names_find(NAMES(KEYS), item->key) != NO_INDEX)
            return fail_at(error, item->origin,
                           "`%s` belongs in the pod's spec, which in a Job is spec.template.spec; "
                           "move it there",
                           item->key);
    }
    return true;
}

bool pod_spec_read(struct pod_spec *pod, struct error *error)
{
    job_spec_init(&pod->fields, pod->pod->origin);
    const struct doc *spec;
    if (!kube_map_at(pod->pod, "spec", &spec, error))
        return false;
    if (pod->is_manifest && !kube_check_spelling(spec, NAMES(SPEC_FIELDS), error))
        return false;
    if (pod->is_manifest && !pod_spec_check_not_within(pod->pod, error))
        return false;
    if (!read_times(pod, spec, error) || !read_priority(pod, spec, error))
        return false;
    if (!pod_spec_read_requests(pod, error) || !pod_spec_read_placement(pod, error))
        return false;

    if (pod->is_bare)
        pod_spec_add_fact(pod, "bare", "true");
    if (pod->limit != NEVER)
        pod_spec_add_fact(pod, "deadline", "true");
    if (pod->refusal)
        pod_spec_add_fact(pod, "refused", pod->refusal);
    if (pod->fact_count > 0)
        job_spec_set(&pod->fields, FIELD_POD, (union value){.labels = pod->facts});
    return true;
}
