#include "tests/support/sandbox.h"

#include <ftw.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util/arena.h"
#include "base/util/array.h"

static struct {
    const char *folder;
    struct arena arena;
    json_t *trees;
} sandbox;

int sandbox_enter(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    char *folder = arena_format(&sandbox.arena, "%s/headroom-XXXXXX", parent ? parent : "/tmp");
    sandbox.folder = mkdtemp(folder);
    sandbox.trees = json_array();
    unsetenv("HEADROOM_TOKEN");
    unsetenv("SLURM_JWT");
    setenv("XDG_STATE_HOME", arena_format(&sandbox.arena, "%s/state", folder), 1);
    return sandbox.folder ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int sandbox_leave(void **state)
{
    (void)state;
    int failed = chdir("/") || nftw(sandbox.folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    json_decref(sandbox.trees);
    arena_free(&sandbox.arena);
    return failed;
}

static const char *format_list(const char *format, va_list arguments)
{
    char *text = NULL;
    require(vasprintf(&text, format, arguments) >= 0, "out of memory");
    const char *kept = arena_text(&sandbox.arena, text);
    free(text);
    return kept;
}

const char *text_of(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

const char *replaced(const char *text, const char *old, const char *new)
{
    assert_contains(text, old);
    const char *done = "";
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
        done = text_of("%s%.*s%s", done, (int)(found - text), text, new);
    return text_of("%s%s", done, text);
}

size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

void write_bytes(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, "cannot write %s",
            path);
}

void write_file(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

const char *read_file(const char *path)
{
    FILE *file = fopen(path, "r");
    require(file && fseek(file, 0, SEEK_END) == 0, "cannot read %s", path);
    size_t size = (size_t)ftell(file);
    char *text = arena_zeroed(&sandbox.arena, size + 1, 1);
    rewind(file);
    require(fread(text, 1, size, file) == size, "cannot read %s", path);
    fclose(file);
    return text;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

struct said shell(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *line = format_list(format, arguments);
    va_end(arguments);
    const char *out = text_of("%s/.out", sandbox.folder);
    const char *err = text_of("%s/.err", sandbox.folder);
    int folder_length = (int)(strrchr(PROGRAM, '/') - PROGRAM);
    int ended = system(text_of("PATH='%.*s':$PATH; (%s) </dev/null >'%s' 2>'%s'", folder_length,
                               PROGRAM, line, out, err));
    struct said said = {read_file(out), read_file(err)};
    require(WIFEXITED(ended) && WEXITSTATUS(ended) == status, "`%s` exited %d, not %d: %s", line,
            WEXITSTATUS(ended), status, said.err);
    // A sanitizer's report exits 1, as a missed goal does.
    assert_lacks(said.err, "Sanitizer");
    assert_lacks(said.err, "runtime error");
    return said;
}

json_t *parsed(const char *json)
{
    json_t *tree = json_loads(json, 0, NULL);
    require(tree, "not JSON: %s", json);
    json_array_append_new(sandbox.trees, tree);
    return tree;
}
