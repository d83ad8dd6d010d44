// Stand-ins for the commands that `capture` runs. They print the files of the folder `slurm`, which
// begins as a copy of what real Slurm printed, and which a test may change.
#pragma once

#include "tests/support/sandbox.h"

#define CAPTURE "PATH=$PWD/bin:$PATH headroom capture "

// Each call is added to the file `calls`. If there is a file `before`, it is run first, with $file
// naming what is about to be printed. sacct gives the rows that waited or ran in its period, and
// squeue the ids that scontrol shows, unless it has a file.
static const char SLURM_STAND_IN[] =
    "#!/bin/sh\n"
    "program=${0##*/}\n"
    "echo \"$program $*\" >> calls\n"
    "file=$program\n"
    "for word; do\n"
    "    case $previous in show) file=$word ;; -S) from=$word ;; -E) to=$word ;; esac\n"
    "    case $word in --delimiter=*) mark=${word#*=} ;; esac\n"
    "    previous=$word\n"
    "done\n"
    "[ $program != sacctmgr ] || file=db-$file\n"
    "[ ! -e before ] || . ./before\n"
    "if [ $file = squeue ] && [ ! -e slurm/squeue ]; then\n"
    "    echo 'JOBID|STATE'; exec sed -n 's/^JobId=\\([0-9]*\\).*/\\1|PENDING/p' slurm/job\n"
    "fi\n"
    "[ $program = sacct ] || exec cat slurm/$file\n"
    "if [ ! -e by-period ]; then\n"
    "    [ $(grep -c '^sacct ' calls) = 1 ] && last='$' || last=1\n"
    "    exec sed -n \"1,${last}{s/@MARK@/$mark/g;p}\" slurm/sacct\n"
    "fi\n"
    "awk -F @MARK@ -v from=$from -v to=$to -v OFS=$mark \\\n"
    "    'NR == 1 || ($10 < to && $12 >= from) { $1 = $1; print }' slurm/sacct\n";

static inline void install_slurm(const char *release)
{
    shell(0, "rm -rf bin slurm calls; mkdir bin; cp -r '%s/slurm/captured/%s' slurm", RECORDED,
          release);
    write_file("bin/scontrol", SLURM_STAND_IN);
    shell(0, "cd bin; chmod +x scontrol; for name in sacct sacctmgr squeue sshare; do "
             "cp scontrol $name; done");
}

// Changes what a command prints.
static inline void edit_slurm(const char *file, const char *old, const char *new)
{
    const char *path = text_of("slurm/%s", file);
    write_file(path, replaced(read_file(path), old, new));
}

// Captures into a folder, with one day of history, and returns what was said.
static inline struct said capture_day(const char *folder, const char *options)
{
    return shell(0, "rm -f calls; " CAPTURE "%s --since 23h %s", folder, options);
}

// All the files of a folder as one text.
static inline const char *all_text_of(const char *folder)
{
    return shell(0, "cat %s/* %s/.headroom", folder, folder).out;
}
