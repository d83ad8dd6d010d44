// Orders and placements that are Lua scripts, as users meet them.
#include "tests/support/sandbox.h"

#include "base/util/array.h"

#define WITH_ORDER "--set policy.order='{script: mine.lua}' "
#define WITH_PLACEMENT "--set policy.placement='{script: mine.lua}' "

// One job runs at a time. `first` runs until 100, by when the others all wait.
static const char ONE_AT_A_TIME[] =
    "cluster: {box: {cpus: 4, gpus: 4, gpu_model: a100}}\n"
    "policy: {backfill: none}\n"
    "workload:\n"
    "  all:\n"
    "    jobs:\n"
    "    - {id: first, user: ann, gpus: 4, runtime: 100, limit: 100}\n"
    "    - {id: long, user: ann, gpus: 4, submit: 1, runtime: 7, limit: 900}\n"
    "    - {id: short, user: bob, gpus: 4, submit: 50, runtime: 9, limit: 10}\n"
    "    - {id: open, user: cy, gpus: 3, submit: 60, runtime: 5}\n";

static const char BUSY_CLUSTER[] =
    "cluster: {n: {nodes: 6, cpus: 16, gpus: 8}}\n"
    "workload: {all: {count: 300, arrivals: {poisson: 40/h}, runtime: {exponential: {mean: 30m}},\n"
    "  limit: {factor: 2}, gpus: {choice: {1: 4, 2: 2, 8: 1}}, user: {choice: {ann: 3, bob: "
    "1}}}}\n";

static void write_priority(const char *body)
{
    write_file("mine.lua", text_of("-- Mine.\nfunction priority(job, now)\n%s\nend\n", body));
}

// The jobs of ONE_AT_A_TIME, in the order of their starts.
static const char *order_under(const char *options)
{
    write_file("s.yaml", ONE_AT_A_TIME);
    shell(0, "headroom run s.yaml --out out --no-report %s", options);
    return shell(0,
                 "awk -F, 'NR == 1 { while ($++start != \"start\"); next } { print $start, $1 }' "
                 "out/jobs.csv | sort -n | cut -d' ' -f2 | xargs printf '%%s '")
        .out;
}

static const char *order_by(const char *body)
{
    write_priority(body);
    return order_under(WITH_ORDER);
}

TEST(the_highest_priority_goes_first_and_ties_fall_as_under_fifo)
{
    assert_string_equal(order_by("return 0"), "first long short open ");
    assert_string_equal(order_by("return job.submit"), "first open short long ");
    assert_string_equal(order_by("return -job.limit"), "first short long open ");
    assert_string_equal(order_by("return job.has_limit and -0.0 or math.huge"),
                        "first open long short ");
    assert_string_equal(order_by("return job.has_limit and math.mininteger or math.maxinteger"),
                        "first open long short ");
    assert_string_equal(order_by("return job.user == 'bob' and 1 + 2^-52 or 1"),
                        "first short long open ");

    // The order turns round while `open` runs.
    assert_string_equal(order_by("return (103 - now) * job.submit"), "first open long short ");
}

TEST(the_examples_do_what_they_say)
{
    assert_string_equal(
        order_under("--set policy.order.script=" RECORDED "/../../examples/policies/wfp.lua"),
        "first short long open ");

    // Ann has had 100 s by then, and the others nothing.
    assert_string_equal(order_under("--set policy.order.script=" RECORDED
                                    "/../../examples/policies/least-attained.lua"),
                        "first short open long ");
}

TEST(a_script_sees_these_facts_and_no_run_time)
{
    write_file("s.yaml", ONE_AT_A_TIME);
    write_priority("if job.submit ~= 1 or now < 100 then return 0 end\n"
                   "local seen = {}\n"
                   "for name, value in pairs(job) do\n"
                   "    if name == 'user_service' then value = math.floor(value + 0.5) end\n"
                   "    seen[#seen + 1] = name .. '=' .. tostring(value)\n"
                   "end\n"
                   "error(table.concat(seen, ' '))");
    assert_contains(shell(2, "headroom run s.yaml " WITH_ORDER).err,
                    "mine.lua:9: cpus=1.0 eligible=1.0 gpus=4.0 has_limit=true limit=900.0 "
                    "memory=0.0 nodes=0 priority=0 submit=1.0 tasks=1 total_cpus=1.0 "
                    "total_gpus=4.0 user=ann user_cpus=0.0 user_gpus=0.0 user_jobs=0 "
                    "user_service=100 (for a job submitted at 1 s by ann)");

    write_file("mine.lua", "function score(node, job)\n"
                           "    error(node.name .. node.pool .. node.gpu_model .. node.free_gpus)\n"
                           "end\n");
    assert_contains(shell(2, "headroom run s.yaml " WITH_PLACEMENT).err,
                    "mine.lua:2: box-0boxa1004.0");
}

TEST(a_fault_in_a_script_is_named_with_its_line)
{
    static const struct {
        const char *body;
        const char *message;
    } CASES[] = {
        {"return nil", "mine.lua:2: `priority` returned nil"},
        {"return '1'", "mine.lua:2: `priority` returned a string"},
        {"return 0/0", "mine.lua:2: `priority` returned NaN"},
        {"return (1 << 60) - job.tasks", "mine.lua:2: `priority` returned an integer beyond 2^53"},
        {"return 1 +* 2", "mine.lua:3: unexpected symbol"},
        {"return job.runtime + 1", "mine.lua:3: attempt to perform arithmetic"},
        {"return job['lim' .. 't'] + 1", "a job has no `limt`; did you mean `limit`?"},
        {"job.seen = true return 1", "mine.lua:3: a script cannot add a field to a job"},
        {"error({})", "mine.lua:3: error() was called with a table value"},
        {"return #string.rep()", "mine.lua:3: bad argument #1"},
        {"return os.time()", "a script has no `os`"},
        {"slurm.log_info('x')", "a script has no `slurm`"},
        {"return #io.open('s.yaml')", "a script has no `io`"},
        {"return load('return 1')()", "a script has no `load`"},
        {"return #('').dump(priority)", "mine.lua:3: attempt to call a nil value"},
        {"return #('%p'):format(job)", "mine.lua:3: a script sees no addresses"},
        {"for _ in pairs({[job] = 1}) do end", "mine.lua:3: pairs and next need keys"},
        {"while true do end", "mine.lua:3: the script took over 1,000,000 steps"},
        {"repeat until false", "mine.lua:3: the script took"},
        {"::again:: goto again", "mine.lua:3: the script took"},
        {"for _ in math.abs, 1 do end", "mine.lua:3: the script took"},
        {"return priority(job, now)", "mine.lua:3: the script took"},
        {"while true do pcall(function() while true do end end) end",
         "mine.lua:3: the script took"},
        {"pcall(string.rep, '', 1e15) return 1", "mine.lua:3: the script took"},
        {"return ('a'):rep(99):find(('a-'):rep(20) .. 'b')", "mine.lua:3: the script took"},
        {"return ('a'):rep(40):match(('a?'):rep(40) .. 'b')", "mine.lua:3: the script took"},
        {"return table.unpack({}, 1, 1e9)", "mine.lua:3: the script took"},
        {"return 1 + priority(job, now)", "mine.lua:3: "},
        {"local s = 'x' while true do s = s .. s end", "mine.lua:3: the script made a string"},
        {"local function f(...) return f(1, ...) end f()", "mine.lua:3: the script passed over"},
    };

    write_file("s.yaml", ONE_AT_A_TIME);
    for (size_t index = 0; index < LENGTH(CASES); index++) {
        write_priority(CASES[index].body);
        assert_contains(shell(2, "headroom run s.yaml " WITH_ORDER).err, CASES[index].message);
    }
}

TEST(steps_are_counted_in_a_helper_and_with_any_line_ends)
{
    static const char *const SCRIPTS[] = {
        "function spin() while true do end end\nfunction priority() return (spin()) end",
        "function spin(...) while true do end end\nfunction priority() pcall(spin) return 1 end",
        "\r\n\r\nfunction priority()\r\n\r\nwhile true do end end\r\n",
        "\r\r\rfunction priority()\nwhile true do end\nend\n\n\n\n",
        "#!lua\nfunction priority() -- for\nwhile true do end end",
    };

    write_file("s.yaml", ONE_AT_A_TIME);
    for (size_t index = 0; index < LENGTH(SCRIPTS); index++) {
        write_file("mine.lua", SCRIPTS[index]);
        assert_contains(shell(2, "headroom run s.yaml " WITH_ORDER).err, "over 1,000,000 steps");
    }
}

TEST(print_shows_its_first_lines_beside_the_result)
{
    write_file("s.yaml", BUSY_CLUSTER);
    write_priority("print('seen\\n', job.has_limit, nil, job) return job.limit");
    struct said run = shell(0, "headroom run s.yaml --replications 2 --json " WITH_ORDER);
    assert_non_null(parsed(run.out));
    assert_contains(run.err, "mine.lua:3: seen  true nil table\n");
    assert_contains(run.err, "mine.lua:3: only the first 100 prints are shown\n");
    assert_string_equal(shell(0, "headroom run s.yaml " WITH_ORDER "2>&1 | grep -c 'seen '").out,
                        "100\n");
}

TEST(memory_is_bounded_over_all_calls)
{
    write_file("s.yaml", BUSY_CLUSTER);
    write_priority("kept = {kept} for index = 2, 200 do kept[index] = ('x'):rep(2000) end\n"
                   "return now");
    assert_contains(shell(2, "headroom run s.yaml " WITH_ORDER).err,
                    "mine.lua:3: the script took over 64 MiB");
}

TEST(a_fault_in_naming_a_script_gets_its_remedy)
{
    write_file("s.yaml", ONE_AT_A_TIME);
    assert_contains(shell(2, "headroom run s.yaml " WITH_ORDER).err, "mine.lua");
    assert_contains(shell(2, "headroom run s.yaml --set policy.order=mine.lua").err,
                    "write {script: mine.lua}");

    write_priority("return job.usr and 1 or 0 -- not job.other");
    assert_contains(shell(2, "headroom run s.yaml " WITH_PLACEMENT).err,
                    "policy.placement needs a function `score`");

    const char *warnings = shell(0, "headroom run s.yaml " WITH_ORDER).err;
    assert_contains(warnings, "mine.lua:3: a job has no `usr`; did you mean `user`?");
    assert_lacks(warnings, "other");

    write_file("mine.lua",
               "\xef\xbb\xbf\r\nfunction priority(job)\r\nreturn job.usr or 0\r\nend\r\n");
    assert_contains(shell(0, "headroom run s.yaml " WITH_ORDER).err,
                    "mine.lua:3: a job has no `usr`");

    write_file("mine.lua", "\x1bLuaT");
    assert_contains(shell(2, "headroom run s.yaml " WITH_ORDER).err, "this is compiled Lua");
}

TEST(every_command_stops_at_a_script_that_fails)
{
    static const char *const COMMANDS[] = {
        "run s.yaml --replications 3",
        "sweep s.yaml --vary cluster.n.nodes=5,6",
        "plan s.yaml --vary cluster.n.nodes=5..8 --goal 'wait.p95<1h'",
        "compare s.yaml --set options='{more: {cluster.n.nodes: 7}}'",
        "explain s.yaml",
        "pack s.yaml",
    };

    write_file("s.yaml", BUSY_CLUSTER);
    write_file("mine.lua", "function score(node, job) return job.gpus < 8 and 1 or nil end\n");
    for (size_t index = 0; index < LENGTH(COMMANDS); index++)
        assert_contains(shell(2, "headroom %s " WITH_PLACEMENT, COMMANDS[index]).err,
                        "mine.lua:1: `score` returned nil");
}

// The script fails only once a simulation has moved on from the moment at which it began.
TEST(predictions_stop_at_a_script_that_fails)
{
    write_priority("return now < 50 and 1 or nil");
    assert_contains(
        shell(2, "headroom when " RECORDED "/slurm/snapshots/played-22.05 " WITH_ORDER).err,
        "mine.lua:2: `priority` returned nil");
    assert_contains(shell(2, "headroom backtest " RECORDED "/slurm/histories/1 " WITH_ORDER).err,
                    "mine.lua:2: `priority` returned nil");
}

TEST(a_result_keeps_its_scripts)
{
    shell(0, "mkdir in");
    write_priority("return -job.limit -- \"quoted\": caf\xc3\xa9 \t");
    write_file("in/other.lua", "function priority(job) return job.limit end\n");
    write_file("in/s.yaml", text_of("%spolicy: {order: {script: mine.lua}}\n"
                                    "options: {longest: {policy.order.script: other.lua}}\n",
                                    BUSY_CLUSTER));
    shell(0, "mv mine.lua in");

    const char *run = shell(0, "headroom run in/s.yaml --json --out out --no-report").out;
    const char *compared = shell(0, "headroom compare in/s.yaml --json").out;
    shell(0, "headroom sweep in/s.yaml --vary policy.order.script=in/mine.lua,in/other.lua "
             "--out swept --no-report");
    shell(0, "rm -r in");

    assert_string_equal(shell(0, "headroom run out/scenario.yaml --json").out, run);
    assert_string_equal(shell(0, "headroom compare out/scenario.yaml --json").out, compared);
    assert_contains(read_file("swept/summary.json"), "function priority(job) return job.limit end");
}

TEST(shards_of_different_scripts_are_not_merged)
{
    static const char SWEEP[] = "headroom sweep s.yaml --vary cluster.n.nodes=5,6 " WITH_ORDER;
    write_file("s.yaml", BUSY_CLUSTER);
    write_priority("return job.limit");
    shell(0, "%s --shard 0/2 --out a && %s --shard 1/2 --out b", SWEEP, SWEEP);
    write_priority("return -job.limit");
    shell(0, "%s --shard 1/2 --out c", SWEEP);

    assert_contains(shell(2, "headroom merge a c --out mixed").err, "differ");
    shell(0, "headroom merge a b --out whole");
}

// The script draws numbers, keeps state, and goes through a table.
TEST(threads_change_no_result)
{
    static const char SWEEP[] =
        "headroom sweep s.yaml --vary cluster.n.nodes=5,6 --replications 3 --json " WITH_ORDER;
    write_file("s.yaml", BUSY_CLUSTER);
    write_priority("calls = (calls or 0) + 1\n"
                   "local digest = #tostring({})\n"
                   "for key in pairs({a = 1, b = 1, c = 1, d = 1, e = 1}) do\n"
                   "    digest = digest * 7 + key:byte()\n"
                   "end\n"
                   "return (digest * calls + math.random(9)) % 101");

    const char *alone = shell(0, "%s --threads 1", SWEEP).out;
    assert_string_equal(shell(0, "%s --threads 3", SWEEP).out, alone);
}

static double mean_wait(const char *options)
{
    json_t *summary = parsed(shell(0, "headroom run s.yaml --json --audit %s", options).out);
    return json_number_value(json_object_get(json_object_get(summary, "wait"), "mean"));
}

// These repeat their answers often enough to be served from the cache, but for the last.
TEST(scripts_that_restate_rules_give_their_schedules)
{
    write_file("s.yaml", replaced(BUSY_CLUSTER, "count: 300", "count: 1500"));
    write_file("mine.lua", "function priority(job, now) return 0 * now - job.limit end\n"
                           "function score(node) return node.free_gpus end\n");
    double built_in = mean_wait("--set policy.order=sjf --set policy.placement=spread");
    assert_near(mean_wait(WITH_ORDER WITH_PLACEMENT), built_in, 0);
    assert_true(built_in != mean_wait(""));

    write_file("mine.lua", "function score(node) return node.number end\n");
    double last_fit = mean_wait(WITH_PLACEMENT "--set cluster.m='{nodes: 2, cpus: 4, gpus: 2}'");
    write_file("mine.lua", "calls = 0 function score() calls = calls + 1 return calls end\n");
    assert_near(mean_wait(WITH_PLACEMENT "--set cluster.m='{nodes: 2, cpus: 4, gpus: 2}'"),
                last_fit, 0);
}

// No call is spared a script that might draw numbers.
TEST(spared_calls_change_no_result)
{
    static const char *const BODIES[] = {
        "return (now - job.submit) / job.limit",
        "return -job.user_service",
        "return -job.user_gpus",
        "return job.user_service > 25000 and job.limit or -job.user_service",
    };
    static const char RUN[] = "headroom run s.yaml --replications 1 --json --set "
                              "cluster.m='{cpus: 4, gpus: 2}' --set policy.backfill=%s " WITH_ORDER
                              "| grep -v order_script";

    write_file("s.yaml", replaced(BUSY_CLUSTER, "count: 300", "count: 1500"));
    for (size_t index = 0; index < LENGTH(BODIES); index++) {
        const char *command = text_of(RUN, index % 2 ? "easy" : "conservative");
        write_priority(BODIES[index]);
        const char *spared = shell(0, "%s", command).out;
        assert_contains(spared, "\"completed\": 1500");

        write_priority(text_of("local unused = math.random %s", BODIES[index]));
        assert_string_equal(shell(0, "%s", command).out, spared);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SANDBOXED(the_highest_priority_goes_first_and_ties_fall_as_under_fifo),
        SANDBOXED(the_examples_do_what_they_say),
        SANDBOXED(a_script_sees_these_facts_and_no_run_time),
        SANDBOXED(a_fault_in_a_script_is_named_with_its_line),
        SANDBOXED(steps_are_counted_in_a_helper_and_with_any_line_ends),
        SANDBOXED(print_shows_its_first_lines_beside_the_result),
        SANDBOXED(memory_is_bounded_over_all_calls),
        SANDBOXED(a_fault_in_naming_a_script_gets_its_remedy),
        SANDBOXED(every_command_stops_at_a_script_that_fails),
        SANDBOXED(predictions_stop_at_a_script_that_fails),
        SANDBOXED(a_result_keeps_its_scripts),
        SANDBOXED(shards_of_different_scripts_are_not_merged),
        SANDBOXED(threads_change_no_result),
        SANDBOXED(scripts_that_restate_rules_give_their_schedules),
        SANDBOXED(spared_calls_change_no_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
