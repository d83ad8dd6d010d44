// A stream's `trace` may be a site's folder, which then stands for the sacct history in it.
#pragma once

#include "base/io/doc.h"
#include "workloads/file_cache.h"

// Where such a folder has one file of history, this puts that file in the folder's place in
// `*root`. Where it has several, it has the cache read them as one, so that a job in two counts
// once.
bool site_history_resolve(const struct doc **root, struct file_cache *files, struct arena *arena,
                          struct error *error);
