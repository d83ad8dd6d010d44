// Writes a pod's tolerations, node selector and node affinity as the texts that the job fields
// `tolerations`, `affinity` and `preferred_affinity` take.
#include "base/util/bytes.h"
#include "base/util/format.h"
#include "workloads/kubernetes/fields.h"
#include "workloads/kubernetes/pod_spec.h"

#define NODE_AFFINITY "spec.affinity.nodeAffinity"
#define REQUIRED_AFFINITY "requiredDuringSchedulingIgnoredDuringExecution"
#define PREFERRED_AFFINITY "preferredDuringSchedulingIgnoredDuringExecution"

// No node meets it.
#define NO_NODE "metadata.name=none, metadata.name!=none"

enum { MAX_WEIGHT = 100 };

enum value_count { NO_VALUES, ONE_NUMBER, SOME_VALUES };

static const struct selector_operator {
    const char *name;
    enum value_count takes;
    const char *before_key;
    const char *after_key;
    const char *after_values;
} OPERATORS[] = {
    {"In", SOME_VALUES, .before_key = "", .after_key = " in (", .after_values = ")"},
    {"NotIn", SOME_VALUES, .before_key = "", .after_key = " notin (", .after_values = ")"},
    {"Exists", NO_VALUES, .before_key = "", .after_key = "", .after_values = ""},
    {"DoesNotExist", NO_VALUES, .before_key = "!", .after_key = "", .after_values = ""},
    {"Gt", ONE_NUMBER, .before_key = "", .after_key = ">", .after_values = ""},
    {"Lt", ONE_NUMBER, .before_key = "", .after_key = "<", .after_values = ""},
};

struct placement_reader {
    struct pod_spec *pod;
    byte_array field;  // the text of the field at hand
    byte_array term;   // the expressions of the term at hand
    byte_array common; // the expressions that every term has
    struct error *error;
};

static void put_joined(byte_array *text, const char *joiner, const char *more)
{
    bytes_put(text, text->count > 0 ? joiner : "");
    bytes_put(text, more);
}

static void put_label_text(struct pod_spec *pod, byte_array *text, const char *label_text)
{
    if (!kube_is_label_text(label_text))
        pod_spec_refuse(pod, "'%.60s' cannot be a label", label_text);
    bytes_put(text, label_text);
}

// The text of a refused pod may be no valid one, and does not matter.
static void finish_field(struct placement_reader *reader, enum field field)
{
    struct pod_spec *pod = reader->pod;
    if (reader->field.count > 0 && !pod->refusal)
        job_spec_set_text(&pod->fields, field, arena_text(pod->arena, reader->field.items));
    reader->field.count = 0;
}

// Returns false, with an error, if a field that is there has none of these values.
static bool check_choice(const struct doc *map, const char *key, struct names choices,
                         struct error *error)
{
    return !kube_has(map, key) || doc_choose(doc_get(map, key), choices, key, error) != NO_INDEX;
}

static bool add_toleration(struct placement_reader *reader, const struct doc *toleration)
{
    static const char *const KEYS[] = {"key", "operator", "value", "effect", "tolerationSeconds"};
    static const char *const TESTS[] = {"Equal", "Exists"};
    static const char *const EFFECTS[] = {"NoSchedule", "PreferNoSchedule", "NoExecute"};
    if (!doc_check_keys(toleration, NAMES(KEYS), "key of a toleration", reader->error) ||
        !check_choice(toleration, "operator", NAMES(TESTS), reader->error) ||
        !check_choice(toleration, "effect", NAMES(EFFECTS), reader->error))
        return false;

    // Every pod gets these, and they only put off its eviction from a node that is lost.
    const char *key = doc_text_at(toleration, "key");
    if (kube_has(toleration, "tolerationSeconds") && strstr(key, "node.kubernetes.io/") == key)
        return true;

    bool takes_any_value = kube_text_is(toleration, "operator", "Exists");
    if (takes_any_value ? kube_has(toleration, "value") : !*key)
        pod_spec_refuse(reader->pod, "a toleration's operator does not suit its key and value");

    put_joined(&reader->field, ", ", *key ? "" : "*");
    put_label_text(reader->pod, &reader->field, key);
    bytes_put(&reader->field, takes_any_value ? "" : "=");
    put_label_text(reader->pod, &reader->field, doc_text_at(toleration, "value"));
    bytes_put(&reader->field, kube_has(toleration, "effect") ? ":" : "");
    bytes_put(&reader->field, doc_text_at(toleration, "effect"));
    return true;
}

static bool names_its_node(const struct pod_spec *pod)
{
    return (pod->is_manifest || pod->is_pinned) && kube_has(pod->pod, "spec.nodeName");
}

static bool read_tolerations(struct placement_reader *reader)
{
    const struct doc *list;
    if (!kube_list_of_maps_at(reader->pod->pod, "spec.tolerations", &list, reader->error))
        return false;
    for (size_t index = 0; index < list->count; index++)
        if (!add_toleration(reader, list->items[index].value))
            return false;

    // Such a pod passes the scheduler by.
    if (names_its_node(reader->pod))
        put_joined(&reader->field, ", ", "*:NoSchedule");
    finish_field(reader, FIELD_TOLERATIONS);
    return true;
}

static void add_common_equality(struct placement_reader *reader, const char *key, const char *value)
{
    put_joined(&reader->common, ", ", "");
    put_label_text(reader->pod, &reader->common, key);
    bytes_put(&reader->common, "=");
    put_label_text(reader->pod, &reader->common, value);
}

// The field `labels` knows neither a node's name nor an empty value, so those go to the affinity.
static bool read_node_selector(struct placement_reader *reader)
{
    struct pod_spec *pod = reader->pod;
    const struct doc *map;
    if (!kube_map_of_texts_at(pod->pod, "spec.nodeSelector", &map, reader->error))
        return false;

    struct label *labels = arena_zeroed(pod->arena, map->count + 1, sizeof *labels);
    size_t count = 0;
    for (size_t index = 0; index < map->count; index++) {
        struct label label = {.name = map->items[index].key,
                              .value = map->items[index].value->text};
        bool is_plain = *label.value && kube_is_label_text(label.value) &&
                        strcmp(label.name, "kubernetes.io/hostname") != 0;
        if (is_plain) {
            labels[count] = label;
            count++;
        } else {
            add_common_equality(reader, label.name, label.value);
        }
    }

    if (count > 0)
        job_spec_set(&pod->fields, FIELD_LABELS, (union value){.labels = labels});
    if (names_its_node(pod))
        add_common_equality(reader, "metadata.name", doc_text_at(pod->pod, "spec.nodeName"));
    return true;
}

static bool suits_operator(const struct selector_operator *test, const struct doc *values)
{
    size_t count = doc_count(values, DOC_LIST);
    if (test->takes != ONE_NUMBER)
        return (count > 0) == (test->takes == SOME_VALUES);

    const char *number = doc_text_at(values, "0");
    const char *digits = *number == '-' ? number + 1 : number;
    return count == 1 && *digits && digits[strspn(digits, "0123456789")] == '\0';
}

static bool add_expression(struct placement_reader *reader, const struct doc *expression)
{
    if (!kube_has(expression, "key") || !kube_has(expression, "operator"))
        return fail_at(reader->error, expression->origin,
                       "an expression needs a `key` and an `operator`, such as In");
    uint32_t row =
        doc_choose(doc_get(expression, "operator"), NAMES(OPERATORS), "operator", reader->error);
    if (row == NO_INDEX)
        return false;

    const struct doc *values = doc_get(expression, "values");
    if (kube_has(expression, "values") &&
        !doc_expect(values, DOC_LIST, "values", "[a100]", reader->error))
        return false;
    const struct selector_operator *test = &OPERATORS[row];
    if (!suits_operator(test, values))
        pod_spec_refuse(reader->pod, "the values of its affinity do not suit the operator %s",
                        test->name);

    put_joined(&reader->term, ", ", test->before_key);
    put_label_text(reader->pod, &reader->term, doc_text_at(expression, "key"));
    bytes_put(&reader->term, test->after_key);
    for (size_t index = 0; index < doc_count(values, DOC_LIST); index++) {
        bytes_put(&reader->term, index > 0 ? "," : "");
        put_label_text(reader->pod, &reader->term, doc_text_at(values->items[index].value, ""));
    }
    bytes_put(&reader->term, test->after_values);
    return true;
}

// Leaves the expressions in the reader's `term`. One that has none matches no node.
static bool read_term(struct placement_reader *reader, const struct doc *term)
{
    static const char *const LISTS[] = {"matchExpressions", "matchFields"};
    reader->term.count = 0;
    if (!doc_check_keys(term, NAMES(LISTS), "key of a term", reader->error))
        return false;

    for (size_t key = 0; key < LENGTH(LISTS); key++) {
        const struct doc *list;
        if (!kube_list_of_maps_at(term, LISTS[key], &list, reader->error))
            return false;
        for (size_t index = 0; index < list->count; index++)
            if (!add_expression(reader, list->items[index].value))
                return false;
    }
    return true;
}

static bool read_required_affinity(struct placement_reader *reader, const struct doc *affinity)
{
    const struct doc *required;
    const struct doc *terms;
    if (!kube_map_at(affinity, REQUIRED_AFFINITY, &required, reader->error) ||
        !kube_list_of_maps_at(required, "nodeSelectorTerms", &terms, reader->error))
        return false;
    if (required->count > 0 && terms->count == 0)
        pod_spec_refuse(reader->pod, "its required affinity has no nodeSelectorTerms");

    for (size_t index = 0; index < terms->count; index++) {
        if (!read_term(reader, terms->items[index].value))
            return false;
        if (reader->term.count == 0)
            continue;

        if (reader->common.count > 0)
            put_joined(&reader->term, ", ", reader->common.items);
        put_joined(&reader->field, " | ", reader->term.items);
    }

    if (terms->count > 0 && reader->field.count == 0)
        bytes_put(&reader->field, NO_NODE);
    if (terms->count == 0)
        bytes_append(&reader->field, reader->common.items, reader->common.count);
    finish_field(reader, FIELD_AFFINITY);
    return true;
}

static bool read_preferred_affinity(struct placement_reader *reader, const struct doc *affinity)
{
    const struct doc *preferences;
    if (!kube_list_of_maps_at(affinity, PREFERRED_AFFINITY, &preferences, reader->error))
        return false;

    for (size_t index = 0; index < preferences->count; index++) {
        const struct doc *preference = preferences->items[index].value;
        const struct doc *term;
        int64_t weight = 0;
        if (!kube_signed_at(preference, "weight", &weight, reader->error) ||
            !kube_map_at(preference, "preference", &term, reader->error) ||
            !read_term(reader, term))
            return false;

        if (weight < 1 || weight > MAX_WEIGHT)
            pod_spec_refuse(reader->pod, "the weight of a preference is not from 1 to 100");
        if (reader->term.count > 0) {
            put_joined(&reader->field, " | ", exact_count(weight).text);
            put_joined(&reader->field, ": ", reader->term.items);
        }
    }
    finish_field(reader, FIELD_PREFERRED_AFFINITY);
    return true;
}

static bool read_placement(struct placement_reader *reader)
{
    static const char *const KEYS[] = {REQUIRED_AFFINITY, PREFERRED_AFFINITY};
    const struct doc *affinity;
    if (!kube_map_at(reader->pod->pod, NODE_AFFINITY, &affinity, reader->error) ||
        !doc_check_keys(affinity, NAMES(KEYS), "key of nodeAffinity", reader->error))
        return false;

    return read_tolerations(reader) && read_node_selector(reader) &&
           read_required_affinity(reader, affinity) && read_preferred_affinity(reader, affinity);
}

bool pod_spec_read_placement(struct pod_spec *pod, struct error *error)
{
    struct placement_reader reader = {.pod = pod, .error = error};
    bool ok = read_placement(&reader);

    array_free(&reader.field);
    array_free(&reader.term);
    array_free(&reader.common);
    return ok;
}
