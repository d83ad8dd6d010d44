#include "tests/support/sandbox.h"

#include <ftw.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util/arena.h"
#include "base/util/array.h"

enum { MAX_OPEN_FOLDERS = 8 }; // while the sandbox is being removed

static struct {
    const char *folder;
    struct arena arena; // holds the text that has been handed out
    json_t *trees;      // an array that holds the JSON that has been handed out
} sandbox;

int sandbox_enter(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    if (!parent)
        parent = "/tmp";
    sandbox.folder = mkdtemp(arena_format(&sandbox.arena, "%s/headroom-XXXXXX", parent));
    if (!sandbox.folder)
        return -1;
    sandbox.trees = json_array();

    unsetenv("HEADROOM_TOKEN");
    unsetenv("SLURM_JWT");
    setenv("XDG_STATE_HOME", text_of("%s/state", sandbox.folder), 1);

    // A report has the day on which it was drawn, and two that a test compares may span midnight.
    setenv("SOURCE_DATE_EPOCH", "1767225600", 1);
    return chdir(sandbox.folder);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

int sandbox_leave(void **state)
{
    (void)state;
    int status = chdir("/");
    if (status == 0)
        status = nftw(sandbox.folder, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);

    json_decref(sandbox.trees);
    arena_free(&sandbox.arena);
    return status;
}

static const char *format_list(const char *format, va_list arguments)
{
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    require(length >= 0, "out of memory");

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
    const char *rest = text;
    for (const char *found = strstr(rest, old); found; found = strstr(rest, old)) {
        done = text_of("%s%.*s%s", done, (int)(found - rest), rest, new);
        rest = found + strlen(old);
    }
    return text_of("%s%s", done, rest);
}

size_t occurrences(const char *text, const char *part)
{
    size_t count = 0;
    for (const char *found = strstr(text, part); found; found = strstr(found + strlen(part), part))
        count++;
    return count;
}

void write_bytes(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    require(file, "cannot create %s", path);

    size_t written = fwrite(bytes, 1, size, file);
    bool is_closed = fclose(file) == 0;
    require(written == size && is_closed, "cannot write %s", path);
}

void write_file(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

const char *read_file(const char *path)
{
    FILE *file = fopen(path, "r");
    require(file, "cannot open %s", path);

    bool is_at_end = fseek(file, 0, SEEK_END) == 0;
    require(is_at_end, "cannot find the size of %s", path);
    size_t size = (size_t)ftell(file);
    rewind(file);

    char *text = arena_zeroed(&sandbox.arena, size + 1, 1);
    size_t size_read = fread(text, 1, size, file);
    fclose(file);
    require(size_read == size, "cannot read %s", path);
    return text;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

// The build defines PROGRAM as the path of the `headroom` under test.
static const char *program_folder(void)
{
    const char *path = PROGRAM;
    const char *last_slash = strrchr(path, '/');
    return text_of("%.*s", (int)(last_slash - path), path);
}

struct said shell(int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *line = format_list(format, arguments);
    va_end(arguments);

    const char *out_path = text_of("%s/.out", sandbox.folder);
    const char *err_path = text_of("%s/.err", sandbox.folder);
    const char *script = text_of("PATH='%s':$PATH; (%s) </dev/null >'%s' 2>'%s'", program_folder(),
                                 line, out_path, err_path);
    int ended = system(script);

    struct said said = {.out = read_file(out_path), .err = read_file(err_path)};
    require(WIFEXITED(ended), "`%s` was ended by a signal: %s", line, said.err);
    require(WEXITSTATUS(ended) == status, "`%s` exited %d, not %d: %s", line, WEXITSTATUS(ended),
            status, said.err);

    // A sanitizer's report exits 1, as a missed goal does, so the status alone would not show it.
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
