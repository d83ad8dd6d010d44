// Applies --field to a Job. A field's key is a dotted path into the Job, into its pod's spec after
// "pod.", or into its container after "container.". An object is merged with what is there, null
// removes a member, and any other value replaces it.
#include "loadgen/targets/kubernetes.h"

#include "base/io/json.h"
#include "base/util/memory.h"

#define POD "spec.template.spec"

// The maps of names to texts. A name may have dots, as kueue.x-k8s.io/queue-name has.
static const char *const TEXT_MAPS[] = {"labels", "annotations", "nodeSelector", "requests",
                                        "limits"};

// What makes a Job ours, lets it be removed, and makes it the job that was planned.
static const char *const RESERVED_PATHS[] = {
    "metadata.name",
    "metadata.generateName",
    "metadata.namespace",
    "metadata.finalizers",
    "metadata.ownerReferences",
    "metadata.labels." KUBERNETES_RUN_LABEL,
    "metadata.labels." KUBERNETES_TAG_LABEL,
    "spec.backoffLimit",
    "spec.completionMode",
    "spec.completions",
    "spec.parallelism",
    "spec.selector",
    "spec.manualSelector",
    "spec.template.metadata.finalizers",
    "spec.template.metadata.labels." KUBERNETES_RUN_LABEL,
    "spec.template.metadata.labels." KUBERNETES_TAG_LABEL,
    POD ".restartPolicy",
};

// These may be changed, but not removed.
static const char *const LIFETIME_PATHS[] = {"spec.activeDeadlineSeconds",
                                             "spec.ttlSecondsAfterFinished"};

static json_t *container_in(const json_t *job)
{
    return json_array_get(json_find(job, POD ".containers"), 0);
}

// The object that the key is a path into; or NULL. It moves the key past its prefix.
static json_t *root_of_key(json_t *job, const char **key)
{
    size_t length = strcspn(*key, ".=");
    struct phrase first = phrase_of("%.*s", (int)length, *key);
    if (strcmp(first.text, "metadata") == 0 || strcmp(first.text, "spec") == 0)
        return job;
    if ((*key)[length] != '.')
        return NULL;

    *key += length + 1;
    if (strcmp(first.text, "pod") == 0)
        return json_find(job, POD);
    if (strcmp(first.text, "container") == 0)
        return container_in(job);
    return NULL;
}

// Finds the object under this key, or puts an empty one there.
static json_t *child_object(json_t *object, const char *key)
{
    json_t *child = json_object_get(object, key);
    if (json_is_object(child))
        return child;
    return json_put(object, key, json_object());
}

static void merge_member(json_t *object, const char *key, json_t *value)
{
    if (json_is_null(value)) {
        json_object_del(object, key);
        return;
    }
    if (!json_is_object(value)) {
        json_put(object, key, json_deep_copy(value));
        return;
    }

    json_t *child = child_object(object, key);
    const char *member_key;
    json_t *member;
    json_object_foreach (value, member_key, member)
        merge_member(child, member_key, member);
}

// On a command line, a label's value such as 5 or true is meant as text.
static void merge_text(json_t *map, const char *name, json_t *value)
{
    if (!json_is_number(value) && !json_is_boolean(value)) {
        merge_member(map, name, value);
        return;
    }

    byte_array text = {0};
    json_append_tree(&text, value);
    json_put(map, name, json_string(text.items));
    array_free(&text);
}

// Returns false if the key is no path into a Job.
static bool apply_field(json_t *job, const char *key, json_t *value)
{
    json_t *object = root_of_key(job, &key);
    if (!object)
        return false;

    char *copy = memory_text(key);
    char *rest = copy;
    const char *step = strsep(&rest, ".");
    while (rest && names_find(NAMES(TEXT_MAPS), step) == NO_INDEX) {
        object = child_object(object, step);
        step = strsep(&rest, ".");
    }

    if (rest)
        merge_text(child_object(object, step), rest, value);
    else
        merge_member(object, step, value);
    free(copy);
    return true;
}

void kubernetes_apply_fields(const struct target *target, json_t *job)
{
    const char *key;
    json_t *value;
    json_object_foreach (target->extra_fields, key, value)
        apply_field(job, key, value);
}

static bool is_same(const json_t *value, const json_t *other)
{
    return value == other || json_equal(value, other);
}

// The first thing that the test needs, and that differs in the changed Job; or NULL.
static const char *find_damage(const json_t *plain, const json_t *changed)
{
    for (size_t index = 0; index < LENGTH(RESERVED_PATHS); index++) {
        const char *path = RESERVED_PATHS[index];
        if (!is_same(json_find(plain, path), json_find(changed, path)))
            return path;
    }
    for (size_t index = 0; index < LENGTH(LIFETIME_PATHS); index++)
        if (json_integer_value(json_find(changed, LIFETIME_PATHS[index])) <= 0)
            return LIFETIME_PATHS[index];

    const json_t *command = json_object_get(container_in(plain), "command");
    if (!is_same(command, json_object_get(container_in(changed), "command")))
        return "the container and its command";
    return NULL;
}

static bool check_field(const json_t *plain, json_t *changed, const char *key, json_t *value,
                        struct error *error)
{
    if (!apply_field(changed, key, value))
        return fail(error,
                    "--field %.80s: begin with metadata, spec, pod or container, as in "
                    "metadata.labels.kueue.x-k8s.io/queue-name=team or pod.tolerations='[...]'",
                    key);

    const char *damage = find_damage(plain, changed);
    if (damage)
        return fail(error, "--field %.80s: `stress` needs %s for itself", key, damage);
    return true;
}

bool kubernetes_check_fields(const struct target *target, struct error *error)
{
    // No field can match its tag, its run time or its number of tasks by chance.
    const struct request request = {.tasks = COUNT_MAX};
    const struct sleep_job sample = {.tag = "\t", .request = &request, .runtime = DURATION_MAX};
    json_t *plain = kubernetes_plain_job(target, &sample, sample.tag);
    json_t *changed = json_deep_copy(plain);

    bool ok = true;
    const char *key;
    json_t *value;
    json_object_foreach (target->extra_fields, key, value)
        if (ok)
            ok = check_field(plain, changed, key, value, error);

    json_decref(plain);
    json_decref(changed);
    return ok;
}
