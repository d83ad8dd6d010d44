// A folder of result files. They are written aside and moved in only when all are whole, and a
// list of them (.headroom) is kept, so that a later result replaces these and nothing else.
#pragma once

#include <stdio.h>

#include "base/util/error.h"

struct folder;

// Makes any folder, with its parents. False, with errno set, if it was not made.
bool folder_make(const char *path);

// Makes the folder if need be, and locks it. With `must_be_ours`, one that exists must be empty or
// hold an earlier result.
struct folder *folder_open(const char *path, bool must_be_ours, struct error *error);

// Discards whatever was not committed.
void folder_close(struct folder *folder);

// What there is of this command's.
enum leavings { LEFT_NOTHING, LEFT_WORK, LEFT_RESULT };

// The same for a signal handler, before the process ends.
enum leavings folder_abandon(const struct folder *folder);

const char *folder_path(const struct folder *folder);

// Whether `path` is a file of the earlier result, which a commit would replace.
bool folder_holds(const struct folder *folder, const char *path);

// Fails if the next commit would replace a file that somebody has changed.
bool folder_check(const struct folder *folder, struct error *error);

// The path of `name` in a hidden place for unfinished work. That outlasts a failure or an
// interruption, and is emptied when a new result is committed.
const char *folder_work(struct folder *folder, const char *name);

// Makes the next commit add to the result: of its files, it replaces only those that `replaces`
// picks, and none if that is NULL.
void folder_amend(struct folder *folder, bool (*replaces)(const char *name));

// `name` may have one subfolder. The folder owns the stream, which is valid until the next call.
FILE *folder_add(struct folder *folder, const char *name, struct error *error);

// The path under which the files that were added can be read until the commit. NULL with an error.
const char *folder_preview(struct folder *folder, struct error *error);

// Files appear in the order they were added and go in reverse: if the last is there, all are.
bool folder_commit(struct folder *folder, struct error *error);

// Adds a file that holds this text.
bool folder_add_text(struct folder *folder, const char *name, const char *text,
                     struct error *error);
