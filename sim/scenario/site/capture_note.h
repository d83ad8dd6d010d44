// The note that `headroom capture` leaves in a site's folder: what no export says about itself.
#pragma once

#include "base/io/text.h"
#include "base/util/arena.h"

#define CAPTURE_NOTE_FILE "capture.txt"

// What a site can keep from a user, without any sign of it in the exports.
enum hidden_data {
    // By Slurm's PrivateData.
    HIDDEN_QUEUE,
    HIDDEN_HISTORY,
    HIDDEN_USAGE,
    HIDDEN_ACCOUNTS,
    HIDDEN_RESERVATIONS,
    HIDDEN_EVENTS,

    // By Kubernetes' access rules.
    HIDDEN_NODES,
    HIDDEN_PODS,
    HIDDEN_JOBS,
    HIDDEN_NAMESPACES,
    HIDDEN_PRIORITY_CLASSES,
    HIDDEN_QUOTAS,
    HIDDEN_KUEUE,

    HIDDEN_KINDS,
};

// A zeroed note says nothing. Each text is NULL if it is unknown.
struct capture_note {
    const char *zone;         // the site's, in the tz database; the exports' times are UTC
    const char *user;         // who made the capture, as the exports name them
    const char *history_from; // the date from which the history is whole
    bool is_anonymized;
    bool hidden[HIDDEN_KINDS]; // from that user
};

bool capture_note_recognise(const struct text *text);

// The note's texts live in `arena`.
bool capture_note_read(struct capture_note *note, const struct text *text, struct arena *arena,
                       struct error *error);

// Returns the text of the note's file.
const char *capture_note_write(const struct capture_note *note, struct arena *arena);

// Says what was hidden from the capture in this folder, and what that does to the results.
void capture_note_warn(const struct capture_note *note, const char *folder,
                       struct warnings *warnings);
