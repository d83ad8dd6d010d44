// The exports that make up a capture of a Slurm site: the command for each, and the fields that are
// kept. To add one, give it a name here and a row in slurm_exports.c.
#pragma once

#include "sim/capture/records.h"

// In the order in which they are asked for. The settings come first, since they tell which of the
// others the site has. The nodes and the queue are together, since they must be of one moment.
enum slurm_export {
    SLURM_SETTINGS,
    SLURM_PARTITIONS,
    SLURM_TOPOLOGY,
    SLURM_LICENCES,
    SLURM_RESERVATIONS,
    SLURM_NODES,
    SLURM_QUEUE,
    SLURM_JOB_IDS,
    SLURM_SHARES,
    SLURM_QOS,
    SLURM_ASSOCIATIONS,
    SLURM_USERS,
    SLURM_DATABASE_SETTINGS,
    SLURM_EVENTS,
    SLURM_PAST_RESERVATIONS,
    SLURM_HISTORY,

    SLURM_EXPORTS,
};

// How a command lays out what it prints.
enum output_form {
    FORM_SETTINGS, // "Key = value" on each line
    FORM_RECORDS,  // Key=Value pairs, on several lines for each record
    FORM_JOBS,     // as FORM_RECORDS, with users' own text among them
    FORM_TABLE,    // a header and rows
};

// What a site must have for a command to be worth running.
enum site_feature { ANY_SITE, WITH_TOPOLOGY, WITH_DATABASE, WITH_FAIR_SHARE };

struct export_command {
    const char *file;        // NULL if nothing of it is saved
    const char *meaning;     // in messages
    const char *noun;        // for one record
    const char *consequence; // of doing without it

    // Its words have one blank between them. FROM and TO stand for the ends of a period, and MARK
    // for a delimiter that no user's text has.
    const char *command;
    enum site_feature needs;

    enum output_form form;
    const struct kept_field *fields; // a record or a row begins with the first
    const char *heading;             // before which the output is passed over; or NULL
    const char *when_empty;          // what Slurm prints if there is no record; or NULL
    bool may_be_empty;               // else a file without records is not saved
};

extern const struct export_command SLURM_EXPORT_COMMANDS[SLURM_EXPORTS];
