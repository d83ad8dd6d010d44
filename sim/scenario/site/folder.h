// A site's folder: the files of a site's configuration and exports, under any names. This
// only sorts them; it looks at the start of each, and reads none.
#pragma once

#include "base/util/arena.h"
#include "sim/scenario/site/capture_note.h"
#include "sim/scenario/site/exports.h"

struct site_file {
    const char *name; // within the folder
    const char *path;
    enum export_kind kind;
    const char *why_passed_over; // if its kind is EXPORT_NONE
    const char *taken_for;       // if a reader knows more than its kind says; else NULL
};

struct site_folder {
    const char *path;              // with no slash at its end
    const struct site_file *files; // by name; hidden ones are left out
    size_t count;

    const char *cluster_name; // its ClusterName; or NULL
    const char *moment;       // the date at which the exports were made, as written; or NULL
    const char *zone;         // the name of the site's time zone; NULL if no file tells it
    struct capture_note note; // zeroed if there is none

    bool has_pods; // only the reader of Kubernetes' files sets it
    bool queue_is_empty;
    const char *rival_queue; // the name of a second queue that is as good as the first; or NULL
};

// Whether there is a folder at this path.
bool site_is_folder(const char *path);

// The listing lives in `arena`. It fails if two files claim to be what a site has only one of.
bool site_folder_read(struct site_folder *folder, const char *path, struct arena *arena,
                      struct error *error);

// Whether it has files of Kubernetes. If it has Slurm's nodes too, those are passed over.
bool site_folder_is_kubernetes(const struct site_folder *folder);

// The path of the first file of this kind. NULL if there is none, or if `folder` is NULL.
const char *site_folder_find(const struct site_folder *folder, enum export_kind kind);
