#include "sim/capture/kube_page.h"

#include "base/io/json.h"
#include "base/io/skim.h"
#include "base/io/splitter.h"
#include "base/util/memory.h"
#include "base/util/quantity.h"

// Each `keep` function returns a new value, or NULL if nothing is kept. Only what has the expected
// type is kept, so that nothing unlisted can come along inside it.

static json_t *keep_members(const struct kube_list *list, const struct kube_member *members,
                            const json_t *object);

static const char *name_to_save(const struct kube_list *list, enum kube_value value,
                                const char *name)
{
    return list->pseudonyms ? kube_pseudonym(list->pseudonyms, value, name) : name;
}

static json_t *keep_scalar(const struct kube_list *list, enum kube_value value, const json_t *json)
{
    if (json_is_string(json))
        return json_of_text(name_to_save(list, value, json_string_value(json)));
    if (json_is_number(json) || json_is_boolean(json))
        return memory_checked(json_deep_copy(json));
    return NULL;
}

static json_t *keep_map(const struct kube_list *list, enum kube_value value, const json_t *map)
{
    json_t *kept = memory_checked(json_object());
    const char *key;
    const json_t *member;
    json_object_foreach ((json_t *)map, key, member) {
        if (value == KUBE_KNOWN_LABELS && !kube_label_is_known(key))
            continue;

        bool is_label = value != KUBE_AMOUNTS;
        json_t *scalar = keep_scalar(list, is_label ? kube_label_value(key) : KUBE_PLAIN, member);
        if (scalar)
            json_put(kept, is_label ? name_to_save(list, KUBE_LABEL_KEY, key) : key, scalar);
    }

    if (value != KUBE_KNOWN_LABELS || json_object_size(kept) > 0)
        return kept;
    json_decref(kept);
    return NULL;
}

// Whether this is one of the words of `sleep 60` or of `sh -c "sleep 60"`.
static bool is_word_of_sleep(const char *word, bool *has_sleep)
{
    static const char *const SLEEPS[] = {"sleep", "/bin/sleep", "/usr/bin/sleep"};
    static const char *const OTHERS[] = {"sh",        "/bin/sh",       "/usr/bin/sh", "bash",
                                         "/bin/bash", "/usr/bin/bash", "-c"};
    if (names_find(NAMES(SLEEPS), word) != NO_INDEX) {
        *has_sleep = true;
        return true;
    }

    int64_t duration;
    struct error ignored;
    return names_find(NAMES(OTHERS), word) != NO_INDEX ||
           (*has_sleep && quantity_parse(QUANTITY_DURATION, word, &duration, &ignored));
}

static bool has_only_words_of_sleep(const json_t *arguments, bool *has_sleep)
{
    bool has_only = true;
    for (size_t index = 0; has_only && index < json_array_size(arguments); index++) {
        const char *argument = json_string_value(json_array_get(arguments, index));
        char *words = memory_text(argument ? argument : "?");
        for (char *rest = words; has_only && rest;) {
            const char *word = strsep(&rest, " ;\n");
            has_only = !*word || is_word_of_sleep(word, has_sleep);
        }
        free(words);
    }
    return has_only;
}

// Such a command holds no secret, and tells the readers how long the pod runs.
static bool only_sleeps(const json_t *container)
{
    bool has_sleep = false;
    return has_only_words_of_sleep(json_object_get(container, "command"), &has_sleep) &&
           has_only_words_of_sleep(json_object_get(container, "args"), &has_sleep) && has_sleep;
}

// NOLINTNEXTLINE(misc-no-recursion): it goes only as deep as the lists of members
static json_t *keep_one(const struct kube_list *list, const struct kube_member *member,
                        const json_t *parent, const json_t *json)
{
    switch (member->value) {
    case KUBE_OBJECT:
        return json_is_object(json) ? keep_members(list, member->members, json) : NULL;
    case KUBE_AMOUNTS:
    case KUBE_LABELS:
    case KUBE_KNOWN_LABELS:
        return json_is_object(json) ? keep_map(list, member->value, json) : NULL;
    case KUBE_LABEL_VALUE:
        return keep_scalar(list, kube_label_value(json_text(parent, "key")), json);
    default:
        return keep_scalar(list, member->value, json);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as above
static json_t *keep_member(const struct kube_list *list, const struct kube_member *member,
                           const json_t *parent)
{
    const json_t *json = json_object_get(parent, member->key);
    if (!json)
        return NULL;
    if (member->value == KUBE_PRESENCE)
        return json_object_size(json) + json_array_size(json) > 0 ? json_true() : NULL;
    if (member->value == KUBE_SLEEP && !(json_is_array(json) && only_sleeps(parent)))
        return NULL;
    if (!json_is_array(json))
        return keep_one(list, member, parent, json);

    json_t *kept = memory_checked(json_array());
    for (size_t index = 0; index < json_array_size(json); index++) {
        json_t *item = keep_one(list, member, parent, json_array_get(json, index));
        if (item)
            json_array_append_new(kept, item);
    }
    return kept;
}

// NOLINTNEXTLINE(misc-no-recursion): as above
static json_t *keep_members(const struct kube_list *list, const struct kube_member *members,
                            const json_t *object)
{
    json_t *kept = memory_checked(json_object());
    for (const struct kube_member *member = members; member->key; member++) {
        json_t *value = keep_member(list, member, object);
        if (value)
            json_put(kept, member->key, value);
    }
    return kept;
}

struct page_reader {
    struct kube_list *list;
    bool has_failed;
};

// `values` has the text of each of the list's fields.
static void take_object(void *context, const struct span *values)
{
    struct page_reader *reader = context;
    struct kube_list *list = reader->list;

    json_t *object = memory_checked(json_object());
    for (size_t index = 0; list->fields[index].key; index++) {
        struct span span = values[index];
        if (!span.start)
            continue;

        size_t size = (size_t)(span.end - span.start);
        json_t *value = json_loadb(span.start, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
        reader->has_failed |= !value;
        json_put(object, list->fields[index].key, value);
    }

    // The items of the API's own lists do not say what they are.
    json_t *saved =
        memory_checked(json_pack("{ss ss}", "apiVersion", list->api_version, "kind", list->kind));
    json_object_update_new(saved, keep_members(list, list->fields, object));

    char *text = memory_checked(json_dumps(saved, JSON_COMPACT));
    fprintf(list->file, "%s\n%s", list->count > 0 ? "," : "", text);
    list->count++;

    free(text);
    json_decref(saved);
    json_decref(object);
}

bool kube_list_add_page(struct kube_list *list, const char *page, byte_array *next)
{
    size_t field_count = 0;
    while (list->fields[field_count].key)
        field_count++;

    struct page_reader reader = {.list = list};
    struct splitter splitter = {.key = "\"items\"",
                                .wanted = NAMES_OF(list->fields, field_count),
                                .take = take_object,
                                .context = &reader};
    splitter_feed(&splitter, page, strlen(page));

    bool is_whole = splitter_is_whole(&splitter) && !reader.has_failed;
    if (is_whole) {
        struct span envelope = {.start = splitter.envelope.items,
                                .end = splitter.envelope.items + splitter.envelope.count};
        skim_text(skim_member(skim_member(envelope, "metadata"), "continue"), next);
    }
    splitter_free(&splitter);
    return is_whole;
}

void kube_list_begin(struct kube_list *list)
{
    fprintf(list->file, "{\"apiVersion\":\"%s\",\"kind\":\"%sList\",\"items\":[", list->api_version,
            list->kind);
}

void kube_list_end(struct kube_list *list)
{
    fputs("\n]}\n", list->file);
}
