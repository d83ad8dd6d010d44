#include "sim/scenario/site_kubernetes.h"

#include "workloads/kubernetes/contents.h"
#include "workloads/kubernetes/objects.h"

typedef ARRAY(const char *) path_array;

// Adds the paths of the files that have any of these contents; for 0, of those that have none.
static bool find_files(const struct site_folder *folder, unsigned contents, unsigned but_not,
                       struct file_cache *files, path_array *paths, struct error *error)
{
    for (size_t index = 0; index < folder->count; index++) {
        const struct site_file *file = &folder->files[index];
        if (file->kind != EXPORT_KUBERNETES)
            continue;

        struct file_facts facts;
        if (!file_cache_facts(files, file->path, NULL, &facts, error))
            return false;
        bool has_them = contents ? facts.kube_contents & contents : facts.kube_contents == 0;
        if (has_them && !(facts.kube_contents & but_not))
            array_push(paths, file->path);
    }
    return true;
}

bool site_kubernetes_has_work(const struct site_folder *folder, struct file_cache *files,
                              bool *has_work, struct error *error)
{
    path_array paths = {0};
    bool ok = find_files(folder, KUBE_HAS_WORK, 0, files, &paths, error);
    *has_work = paths.count > 0;
    array_free(&paths);
    return ok;
}

// The pods come first, since they are usually the longest, and the first part is not copied.
static bool find_work(const struct site_folder *folder, struct file_cache *files, path_array *paths,
                      struct error *error)
{
    if (!find_files(folder, KUBE_HAS_PODS, 0, files, paths, error) ||
        !find_files(folder, KUBE_HAS_JOBS, KUBE_HAS_PODS, files, paths, error))
        return false;
    if (paths->count == 0 && !find_files(folder, 0, 0, files, paths, error))
        return false;

    if (paths->count == 0)
        return fail(
            error,
            "%s: no file has Pods or Jobs; add the output of `kubectl get pods,jobs -A -o json`, "
            "which you must be allowed to list, also for a capture",
            folder->path);
    return true;
}

bool site_kubernetes_work_path(const struct site_folder *folder, struct file_cache *files,
                               const char **path, struct error *error)
{
    path_array paths = {0};
    bool ok = find_work(folder, files, &paths, error);
    if (ok)
        *path = paths.count == 1 ? paths.items[0] : folder->path;
    if (ok && paths.count > 1)
        file_cache_join(files, folder->path, paths.items, paths.count, KUBE_SEPARATOR);

    array_free(&paths);
    return ok;
}
