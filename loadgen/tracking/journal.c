#include "loadgen/tracking/journal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/io/folder.h"
#include "base/io/json.h"
#include "base/util/memory.h"

#define RUN_PREFIX "headroom-"
#define RUN_LETTERS "abcdefghijkmnpqrstuvwxyz23456789"
#define ENDING ".jobs"

enum { JOURNAL_FORMAT = 1, RUN_LENGTH = 10 };

struct phrase run_name_new(void)
{
    unsigned char dice[RUN_LENGTH];
    INVARIANT(getrandom(dice, sizeof dice, 0) == sizeof dice);
    for (size_t index = 0; index < sizeof dice; index++)
        dice[index] = (unsigned char)RUN_LETTERS[dice[index] % strlen(RUN_LETTERS)];
    return phrase_of(RUN_PREFIX "%.*s", RUN_LENGTH, (const char *)dice);
}

bool run_name_is_sound(const char *name)
{
    return strlen(name) == strlen(RUN_PREFIX) + RUN_LENGTH &&
           strncmp(name, RUN_PREFIX, strlen(RUN_PREFIX)) == 0 &&
           strspn(name + strlen(RUN_PREFIX), RUN_LETTERS) == RUN_LENGTH;
}

// The caller frees it.
static char *folder_of_journals(void)
{
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    return state && *state == '/'
               ? memory_format("%s/headroom", state)
               : memory_format("%s/.local/state/headroom", home && *home ? home : ".");
}

static void name_journal(struct run_journal *journal, const char *run)
{
    char *folder = folder_of_journals();
    *journal = (struct run_journal){.run = phrase_of("%s", run),
                                    .path = memory_format("%s/%s" ENDING, folder, run)};
    free(folder);
}

static bool cannot_write(const struct run_journal *journal, struct error *error)
{
    return fail_surroundings(
        error, "cannot write down the jobs' ids in %s: %s. XDG_STATE_HOME names another place",
        journal->path, strerror(errno));
}

bool run_journal_create(struct run_journal *journal, const char *run, const struct target *target,
                        struct error *error)
{
    char *folder = folder_of_journals();
    folder_make(folder); // if it cannot be, nor can the file
    free(folder);
    name_journal(journal, run);
    if (!(journal->file = fopen(journal->path, "wxe")))
        return cannot_write(journal, error);
    flock(fileno(journal->file), LOCK_EX); // some file systems have no locks
    json_t *header = json_pack("{si ss ss}", "format", JOURNAL_FORMAT, "target", target->access.url,
                               "api", target->api->name);
    json_dumpf(header, journal->file, 0);
    json_decref(header);
    fputc('\n', journal->file);
    return true;
}

bool run_journal_extend(struct run_journal *journal, const struct ledger *ledger,
                        struct error *error)
{
    for (; journal->marks < ledger->bookings.count; journal->marks++)
        fprintf(journal->file, "%s\n", ledger_mark(ledger, journal->marks).text);
    return (fflush(journal->file) == 0 && !ferror(journal->file) &&
            fdatasync(fileno(journal->file)) == 0) ||
           cannot_write(journal, error);
}

static bool check_header(const struct run_journal *journal, const struct target *target,
                         struct error *error)
{
    json_t *header = json_loadf(journal->file, JSON_DISABLE_EOF_CHECK, NULL);
    bool fits = json_figure(header, "format") == JOURNAL_FORMAT ||
                fail(error, "%s is damaged, or of a newer Headroom", journal->path);
    if (fits && (strcmp(json_text(header, "target"), target->access.url) != 0 ||
                 strcmp(json_text(header, "api"), target->api->name) != 0))
        fits = fail(
            error,
            "%s went to --target %s --api %s; if that is the same head, delete %s and try again",
            journal->run.text, json_text(header, "target"), json_text(header, "api"),
            journal->path);
    json_decref(header);
    return fits;
}

bool run_journal_reopen(struct run_journal *journal, const char *run, const struct target *target,
                        struct error *error)
{
    name_journal(journal, run);
    if (!(journal->file = fopen(journal->path, "r+e")))
        return true;
    if (flock(fileno(journal->file), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail(error, "%s is still running; Ctrl-C there cleans up", run);
    if (!check_header(journal, target, error))
        return false;
    size_t lines = 0;
    for (int letter; (letter = getc(journal->file)) != EOF;)
        lines += letter == '\n';
    journal->marks = lines - (lines > 0);
    return true;
}

void run_journal_close(struct run_journal *journal, bool removes)
{
    if (journal->file && removes)
        unlink(journal->path);
    if (journal->file)
        fclose(journal->file);
    free(journal->path);
    *journal = (struct run_journal){0};
}

run_array run_journals_left(const struct target *target, size_t *others)
{
    run_array runs = {0};
    char *folder = folder_of_journals();
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        struct phrase run = phrase_of("%.*s", (int)strcspn(entry->d_name, "."), entry->d_name);
        struct run_journal journal = {0};
        struct error not_one;
        if (!run_name_is_sound(run.text) || strcmp(entry->d_name + strlen(run.text), ENDING) != 0)
            continue;
        if (run_journal_reopen(&journal, run.text, target, &not_one) && journal.file)
            array_push(&runs, run);
        else
            ++*others;
        run_journal_close(&journal, false);
    }
    if (listing)
        closedir(listing);
    free(folder);
    return runs;
}
