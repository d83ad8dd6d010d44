#include "cli/junit.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util/format.h"
#include "base/util/memory.h"
#include "base/util/strings.h"
#include "cli/summary/checks.h"

#define REPORT_START "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"headroom\""

static const char *const ELEMENTS[CHECK_OUTCOMES] = {
    [CHECK_PASSED] = "system-out",
    [CHECK_FAILED] = "failure",
    [CHECK_SKIPPED] = "skipped",
    [CHECK_VOID] = "error",
};

// The start of a regular file. It is empty for anything else, such as /dev/stdout.
static struct phrase read_start(const char *path)
{
    struct phrase start = {0};
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return start;

    FILE *file = fopen(path, "r");
    if (!file)
        return start;
    start.text[fread(start.text, 1, sizeof start.text - 1, file)] = '\0';
    fclose(file);
    return start;
}

void junit_remove_earlier(const struct call *call)
{
    const char *path = option_value(&call->options, OPTION_JUNIT);
    if (path && starts_with(read_start(path).text, REPORT_START))
        unlink(path);
}

// Returns false with errno set.
static bool can_write(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = EISDIR;
        return !S_ISDIR(status.st_mode) && access(path, W_OK) == 0;
    }
    if (errno != ENOENT || *path == '\0')
        return false;

    char *copy = memory_text(path);
    bool has_folder = access(dirname(copy), W_OK | X_OK) == 0;
    free(copy);
    return has_folder;
}

bool junit_check(struct call *call)
{
    const char *path = option_value(&call->options, OPTION_JUNIT);
    if (!path)
        return true;

    if (!can_write(path))
        return fail(&call->error,
                    "--junit: cannot write %s: %s; name a file in a folder that exists", path,
                    strerror(errno));

    // A slip such as `--junit mine.yaml` must not cost the user a file.
    const char *extension = strrchr(path, '.');
    bool is_xml = extension && strcasecmp(extension, ".xml") == 0;
    struct phrase start = read_start(path);
    if (!is_xml && start.text[0] != '\0' && start.text[0] != '<')
        return fail(&call->error, "--junit: %s exists, and is not XML; name another file", path);
    return true;
}

// XML has no way to write most control characters, nor U+FFFE and U+FFFF. Returns the bytes of such
// a character at the start of the text, or 0.
static size_t unwritable_length(const char *text)
{
    if ((unsigned char)*text < ' ')
        return 1;
    if (strncmp(text, "\xEF\xBF\xBE", 3) == 0 || strncmp(text, "\xEF\xBF\xBF", 3) == 0)
        return 3;
    return 0;
}

// The result may stand in an attribute or in an element.
static void put_text(FILE *file, const char *text)
{
    char *valid = memory_text(text);
    utf8_repair(valid);

    for (const char *at = valid; *at; at++) {
        if (strchr("<>&\"'\t\n\r", *at)) {
            fprintf(file, "&#%d;", *at);
        } else if (unwritable_length(at) > 0) {
            fputc('?', file);
            at += unwritable_length(at) - 1;
        } else {
            fputc(*at, file);
        }
    }
    free(valid);
}

static void put_attribute(FILE *file, const char *name, const char *text)
{
    fprintf(file, " %s=\"", name);
    put_text(file, text);
    fputc('"', file);
}

static void put_counts(FILE *file, check_list checks)
{
    size_t counts[CHECK_OUTCOMES] = {0};
    for (size_t index = 0; index < checks.count; index++)
        counts[checks.items[index].outcome]++;

    fprintf(file, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n", checks.count,
            counts[CHECK_FAILED], counts[CHECK_VOID], counts[CHECK_SKIPPED]);
}

// CI servers know a test by its class and name together, so neither holds a measured value.
static void put_check(FILE *file, const char *suite, const struct check *check)
{
    fputs("    <testcase", file);
    put_attribute(file, "classname", *check->subject ? check->subject : suite);
    put_attribute(file, "name", check->name);

    const char *element = ELEMENTS[check->outcome];
    fprintf(file, ">\n      <%s", element);
    if (check->outcome != CHECK_PASSED)
        put_attribute(file, "message", check->message);
    fputc('>', file);
    put_text(file, check->message);
    fprintf(file, "</%s>\n    </testcase>\n", element);
}

static void put_report(FILE *file, struct sheet *sheet, const json_t *summary, bool is_unmet)
{
    check_list checks = checks_of(sheet, summary, is_unmet);
    const char *suite = sheet_format(sheet, "headroom %s", json_text(summary, "command"));

    fputs(REPORT_START, file);
    put_counts(file, checks);
    fputs("  <testsuite", file);
    put_attribute(file, "name", suite);
    put_counts(file, checks);

    for (size_t index = 0; index < checks.count; index++)
        put_check(file, suite, &checks.items[index]);

    fputs("    <system-out>", file);
    put_text(file, sheet_whole_answer(sheet));
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", file);
    array_free(&checks);
}

bool junit_write(struct call *call, struct sheet *sheet, const json_t *summary)
{
    const char *path = option_value(&call->options, OPTION_JUNIT);
    if (!path)
        return true;

    // The file may be one of those that the result's folder has just gained.
    if (!junit_check(call))
        return false;

    FILE *file = fopen(path, "w");
    if (file) {
        put_report(file, sheet, summary, call->unmet);
        bool has_failed = ferror(file) != 0;
        if (fclose(file) == 0 && !has_failed)
            return true;
    }

    fail_environment(&call->error, "--junit: cannot write %s: %s", path, strerror(errno));
    junit_remove_earlier(call);
    return false;
}
