// Lets the Pods and Jobs in a folder of Kubernetes' files stand as one trace.
#pragma once

#include "base/io/doc.h"
#include "sim/scenario/site/folder.h"
#include "workloads/file_cache.h"

// Whether any of the folder's files has Pods or Jobs.
bool site_kubernetes_has_work(const struct site_folder *folder, struct file_cache *files,
                              bool *has_work, struct error *error);

// Gives the path under which the file cache has them all. It lives as long as the folder's listing.
// Empty lists will do, as a queue may be empty.
bool site_kubernetes_work_path(const struct site_folder *folder, struct file_cache *files,
                               const char **path, struct error *error);
