#include "sim/scenario/absolute_path.h"

#include <stdlib.h>
#include <unistd.h>

// Symbolic links are not followed, because the user's name for a file may be what tells its format.
const struct doc *absolute_path_doc(const struct doc *written, struct arena *arena)
{
    const char *path = doc_path(written, arena);
    if (path[0] != '/') {
        char *working_folder = getcwd(NULL, 0);
        if (working_folder)
            path = arena_format(arena, "%s/%s", working_folder, path);
        free(working_folder);
    }
    return doc_text(arena, path, (struct origin){0});
}
