#include "loadgen/tracking/run_journal.h"

#include <dirent.h>
#include <errno.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/io/file_tree.h"
#include "base/io/json.h"
#include "base/util/memory.h"
#include "base/util/strings.h"

// A run's name is the prefix and some random characters, none of which looks like another.
#define RUN_PREFIX "headroom-"
#define RUN_ALPHABET "abcdefghijkmnpqrstuvwxyz23456789"
enum { RUN_RANDOM_LENGTH = 10 };

#define JOURNAL_SUFFIX ".jobs"
enum { JOURNAL_FORMAT = 1 };

struct phrase run_name_generate(void)
{
    unsigned char bytes[RUN_RANDOM_LENGTH];
    ssize_t received = getrandom(bytes, sizeof bytes, 0);
    INVARIANT(received == sizeof bytes);

    char letters[RUN_RANDOM_LENGTH + 1] = {0};
    for (size_t index = 0; index < RUN_RANDOM_LENGTH; index++)
        letters[index] = RUN_ALPHABET[bytes[index] % strlen(RUN_ALPHABET)];
    return phrase_of(RUN_PREFIX "%s", letters);
}

bool run_name_is_valid(const char *name)
{
    if (!starts_with(name, RUN_PREFIX))
        return false;

    const char *letters = name + strlen(RUN_PREFIX);
    return strlen(letters) == RUN_RANDOM_LENGTH &&
           strspn(letters, RUN_ALPHABET) == RUN_RANDOM_LENGTH;
}

// The caller frees it.
static char *journal_folder(void)
{
    const char *state_home = getenv("XDG_STATE_HOME");
    if (state_home && *state_home == '/')
        return memory_format("%s/headroom", state_home);

    const char *home = getenv("HOME");
    if (!home || !*home)
        home = ".";
    return memory_format("%s/.local/state/headroom", home);
}

static void init_journal(struct run_journal *journal, const char *run)
{
    char *folder = journal_folder();
    *journal = (struct run_journal){
        .run = phrase_of("%s", run),
        .path = memory_format("%s/%s" JOURNAL_SUFFIX, folder, run),
    };
    free(folder);
}

static bool fail_to_write(const struct run_journal *journal, struct error *error)
{
    return fail_environment(
        error, "cannot write down the jobs' ids in %s: %s. XDG_STATE_HOME names another place",
        journal->path, strerror(errno));
}

static void write_header(FILE *file, const struct target *target)
{
    json_t *header = json_object();
    json_put(header, "format", json_integer(JOURNAL_FORMAT));
    json_put(header, "target", json_string(target->http.url));
    json_put(header, "api", json_string(target->api->name));
    if (target->namespace)
        json_put(header, "namespace", json_string(target->namespace));
    json_dumpf(header, file, 0);
    fputc('\n', file);
    json_decref(header);
}

bool run_journal_create(struct run_journal *journal, const char *run, const struct target *target,
                        struct error *error)
{
    // If the folder cannot be made, creating the file fails too, and that is reported.
    char *folder = journal_folder();
    folder_make(folder);
    free(folder);

    init_journal(journal, run);
    journal->file = fopen(journal->path, "wxe");
    if (!journal->file)
        return fail_to_write(journal, error);

    // Some file systems have no locks, which is no reason to refuse the test.
    flock(fileno(journal->file), LOCK_EX);
    write_header(journal->file, target);
    return true;
}

bool run_journal_extend(struct run_journal *journal, const struct ledger *ledger,
                        struct error *error)
{
    FILE *file = journal->file;
    for (size_t job = journal->tag_count; job < ledger->jobs.count; job++)
        fprintf(file, "%s\n", ledger_job_tag(ledger, job).text);
    journal->tag_count = ledger->jobs.count;

    if (fflush(file) != 0 || ferror(file))
        return fail_to_write(journal, error);
    if (fdatasync(fileno(file)) != 0)
        return fail_to_write(journal, error);
    return true;
}

static bool check_header(const struct run_journal *journal, const json_t *header,
                         const struct target *target, struct error *error)
{
    if (json_number_value(json_object_get(header, "format")) != JOURNAL_FORMAT)
        return fail(error, "%s is damaged, or of a newer Headroom", journal->path);

    const char *url = json_text(header, "target");
    const char *api = json_text(header, "api");
    if (strcmp(url, target->http.url) != 0 || strcmp(api, target->api->name) != 0)
        return fail(
            error,
            "%s went to --target %s --api %s; if that is the same head, delete %s and try again",
            journal->run.text, url, api, journal->path);

    const char *namespace = json_text(header, "namespace");
    if (target->namespace && strcmp(namespace, target->namespace) != 0)
        return fail(error, "%s went to --namespace %s", journal->run.text, namespace);
    return true;
}

// The file must have been read up to the end of its header.
static size_t count_tags(FILE *file)
{
    size_t line_ends = 0;
    for (int letter = getc(file); letter != EOF; letter = getc(file))
        if (letter == '\n')
            line_ends++;

    // The first ends the header's line.
    if (line_ends == 0)
        return 0;
    return line_ends - 1;
}

bool run_journal_reopen(struct run_journal *journal, const char *run, const struct target *target,
                        struct error *error)
{
    init_journal(journal, run);
    journal->file = fopen(journal->path, "r+e");
    if (!journal->file)
        return true;

    if (flock(fileno(journal->file), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return fail(error, "%s is still running; Ctrl-C there cleans up", run);

    json_t *header = json_loadf(journal->file, JSON_DISABLE_EOF_CHECK, NULL);
    bool is_for_target = check_header(journal, header, target, error);
    json_decref(header);
    if (!is_for_target)
        return false;

    journal->tag_count = count_tags(journal->file);
    return true;
}

void run_journal_delete(const struct run_journal *journal)
{
    if (journal->file)
        unlink(journal->path);
}

void run_journal_close(struct run_journal *journal)
{
    if (journal->file)
        fclose(journal->file);
    free(journal->path);
    *journal = (struct run_journal){0};
}

// Adds the run to `leftovers` if the file is a journal.
static void examine_file(const char *file_name, const struct target *target,
                         struct leftover_runs *leftovers)
{
    size_t stem_length = strcspn(file_name, ".");
    struct phrase run = phrase_of("%.*s", (int)stem_length, file_name);
    if (!run_name_is_valid(run.text) || strcmp(file_name + stem_length, JOURNAL_SUFFIX) != 0)
        return;

    struct run_journal journal;
    struct error ignored;
    bool is_reopened = run_journal_reopen(&journal, run.text, target, &ignored);
    if (is_reopened && journal.file)
        array_push(&leftovers->names, run);
    else
        leftovers->others++;
    run_journal_close(&journal);
}

struct leftover_runs run_journal_find_leftovers(const struct target *target)
{
    struct leftover_runs leftovers = {0};
    char *path = journal_folder();
    DIR *folder = opendir(path);
    free(path);
    if (!folder)
        return leftovers;

    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        examine_file(entry->d_name, target, &leftovers);
    closedir(folder);
    return leftovers;
}
