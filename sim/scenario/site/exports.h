// The kinds of file that describe a site, and how each is told by its contents.
#pragma once

#include "base/io/text.h"
#include "base/util/format.h"

enum export_kind {
    EXPORT_NONE, // any other file
    EXPORT_SLURM_CONF,
    EXPORT_INCLUDED, // by a slurm.conf; only the folder as a whole tells
    EXPORT_GRES_CONF,
    EXPORT_TOPOLOGY_CONF,

    // What `scontrol show` prints.
    EXPORT_SETTINGS,
    EXPORT_NODES,
    EXPORT_PARTITIONS,
    EXPORT_TOPOLOGY,
    EXPORT_LICENCES,
    EXPORT_RESERVATIONS,
    EXPORT_QUEUE, // this and the nodes may also be the JSON of squeue and of sinfo

    // Tables.
    EXPORT_QOS,
    EXPORT_ASSOCIATIONS,
    EXPORT_PARENTS,
    EXPORT_USERS,
    EXPORT_SHARES,
    EXPORT_EVENTS,
    EXPORT_PAST_RESERVATIONS,
    EXPORT_HISTORY, // of jobs, from sacct

    EXPORT_KUBERNETES, // objects of any kinds

    EXPORT_MOMENT,       // only a date, at which the others were made
    EXPORT_CAPTURE_NOTE, // from `headroom capture`

    EXPORT_KINDS,
};

struct export_type {
    const char *name;    // in results
    const char *meaning; // in messages
    const char *command; // that makes a good one; NULL for a file that is copied
    bool may_repeat;     // a folder may have several, such as one for each month
};

extern const struct export_type EXPORT_TYPES[EXPORT_KINDS];

// The start of the file is enough, and it need not be decoded.
enum export_kind export_recognise(const struct text *text);

// The same, but quicker, for it gives EXPORT_NONE for a history.
enum export_kind export_recognise_unless_history(const struct text *text);

// Of several files of one kind, the one with the highest number is read.
int export_detail(const struct text *text, enum export_kind kind);

// Whether a history or a queue has no job.
bool export_lacks_jobs(const struct text *text, enum export_kind kind);

// The header of a table of sacctmgr or sshare; NULL if the text is no such table.
const char *export_table_header(const struct text *text);

// The date at which a file of EXPORT_MOMENT or EXPORT_SETTINGS was made, as it is written there.
// It is empty if the text does not say.
struct phrase export_moment(const struct text *text);

// Adds to an error the command that makes a good file of this kind. It returns false.
bool export_advise(enum export_kind kind, struct error *error);

// As fail_at, for a fault in an export of this kind. It adds that advice.
#define fail_in_export(error, kind, origin, ...)                                                   \
    (error_write(error, false, __VA_ARGS__), error_add_origin(error, origin),                      \
     export_advise(kind, error), error_false())
