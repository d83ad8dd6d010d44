// Makes, lists and removes plain folders.
#pragma once

#include <stdbool.h>

// The user's umask narrows these.
enum { FOLDER_MODE = 0777, FILE_MODE = 0666 };

// Makes any folder, with its parents. Returns false, with errno set, if it was not made; that is
// EEXIST if it was there already.
bool folder_make(const char *path);

// Opens a folder for listing, unless it is a link. Returns -1 on failure.
int open_subfolder(int parent, const char *name);

bool is_dot_or_dot_dot(const char *name);

// Removes a file, or a folder with all that is in it. It is safe in a signal handler.
void remove_tree(int parent, const char *name);
