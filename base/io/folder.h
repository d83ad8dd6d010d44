// A folder of result files, as --out names one. Files are first written to a hidden staging folder,
// and a commit moves them in once all are whole. A manifest lists them, so that a later result
// replaces these files and nothing else.
//
// The usual sequence is folder_open, folder_add for each file, folder_commit and folder_close.
#pragma once

#include <stdio.h>

#include "base/util/error.h"

struct folder;

// What an interrupted command leaves in the folder.
enum folder_remains {
    LEFT_NOTHING,
    LEFT_WORK,   // unfinished work, from which a later command can resume
    LEFT_RESULT, // a committed result
};

// Makes the folder if need be, and locks it against other runs. With `must_be_ours`, an existing
// folder must be empty or hold an earlier result. Returns NULL with an error.
struct folder *folder_open(const char *path, bool must_be_ours, struct error *error);

// Discards whatever was not committed, and frees the folder, which may be NULL.
void folder_close(struct folder *folder);

// Discards whatever was not committed. A signal handler may call this before the process ends.
enum folder_remains folder_abandon(const struct folder *folder);

// Returns the path without any slashes at its end. This and the other paths that are returned below
// last until the folder is closed.
const char *folder_path(const struct folder *folder);

// Whether the folder holds an earlier result, and whether that has a file of this name.
bool folder_has_result(const struct folder *folder);
bool folder_lists(const struct folder *folder, const char *name);

// Whether `path` is a file of the earlier result, which a commit would replace.
bool folder_holds(const struct folder *folder, const char *path);

// Fails if the next commit would replace a file that somebody has changed.
bool folder_check(const struct folder *folder, struct error *error);

// Returns a path for `name` in a hidden folder for unfinished work. That folder outlasts a failure
// or an interruption, and is removed when a new result is committed.
const char *folder_work(struct folder *folder, const char *name);

// Makes the next commit add to the earlier result. It replaces only those earlier files for which
// `replaces` returns true, and none if that is NULL.
void folder_amend(struct folder *folder, bool (*replaces)(const char *name));

// Starts a new file, whose name may have one subfolder. The folder owns the stream, which is valid
// until the next file is added, or the folder is previewed or committed. Write errors are reported
// then. Returns NULL with an error.
FILE *folder_add(struct folder *folder, const char *name, struct error *error);

// Adds a file that holds this text.
bool folder_add_text(struct folder *folder, const char *name, const char *text,
                     struct error *error);

// Returns the path under which the added files can be read until the commit, or NULL with an error.
const char *folder_preview(struct folder *folder, struct error *error);

// Replaces the earlier result with the added files. Files appear in the order in which they were
// added, and disappear in the reverse order, so if the last is there, all are.
bool folder_commit(struct folder *folder, struct error *error);
