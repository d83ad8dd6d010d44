// A recursive descent that evaluates as it parses, and so builds no tree:
//
//     group = term { ("&" | "," | "|") term }
//     term  = feature [ "*" count ] | "(" group ")" | "[" group "]"
//
// It reports no syntax errors. What it cannot parse is taken as the name of a feature, or ignored.
#include "workloads/sbatch/constraint.h"

#include <string.h>

#include "base/util/format.h"

enum { MAX_NESTING = 16 };

struct constraint_parser {
    const char *next;   // the first unread character
    size_t alternative; // the one that is chosen within brackets
    const struct pool *pool;
};

static bool evaluate_term(struct constraint_parser *parser, int depth);

static bool is_operator(char character)
{
    return character == '&' || character == ',' || character == '|';
}

// A count after the name, as in a100*2, is skipped.
static bool evaluate_feature(struct constraint_parser *parser)
{
    int length = (int)strcspn(parser->next, "&,|)]*");
    struct phrase name = phrase_of("%.*s", length, parser->next);
    parser->next += strcspn(parser->next, "&,|)]");

    const struct pool *pool = parser->pool;
    const char *features = pool->features ? pool->features : pool->gpu_model;
    return list_has(features, name.text) || pool_accepts(pool, NULL, name.text);
}

static bool evaluate_group(struct constraint_parser *parser, int depth)
{
    bool holds = evaluate_term(parser, depth);
    while (is_operator(*parser->next)) {
        bool is_or = *parser->next == '|';
        parser->next++;

        bool term_holds = evaluate_term(parser, depth);
        if (is_or)
            holds = holds || term_holds;
        else
            holds = holds && term_holds;
    }
    return holds;
}

// Within brackets each | begins another alternative, and only the terms of the chosen one count.
static bool evaluate_alternatives(struct constraint_parser *parser, int depth)
{
    size_t alternative = 0;
    bool holds = evaluate_term(parser, depth);
    while (is_operator(*parser->next)) {
        bool begins_alternative = *parser->next == '|';
        parser->next++;
        if (begins_alternative)
            alternative++;

        bool term_holds = evaluate_term(parser, depth);
        if (alternative != parser->alternative)
            continue;
        if (begins_alternative)
            holds = term_holds;
        else
            holds = holds && term_holds;
    }
    return holds;
}

static bool evaluate_term(struct constraint_parser *parser, int depth)
{
    char opening = *parser->next;
    bool is_nested = opening == '(' || opening == '[';
    if (!is_nested || depth >= MAX_NESTING)
        return evaluate_feature(parser);

    parser->next++;
    bool holds;
    if (opening == '[')
        holds = evaluate_alternatives(parser, depth + 1);
    else
        holds = evaluate_group(parser, depth + 1);

    bool is_closed = *parser->next != '\0';
    if (is_closed)
        parser->next++;
    return holds;
}

size_t constraint_alternative_count(const char *constraint)
{
    size_t alternatives = 1;
    int depth = 0;
    for (const char *next = strchrnul(constraint, '['); *next && *next != ']'; next++) {
        if (*next == '(')
            depth++;
        else if (*next == ')')
            depth--;
        else if (*next == '|' && depth == 0)
            alternatives++;
    }
    return alternatives;
}

bool constraint_holds(const char *constraint, size_t alternative, const struct pool *pool)
{
    struct constraint_parser parser = {
        .next = constraint,
        .alternative = alternative,
        .pool = pool,
    };
    return evaluate_group(&parser, 0);
}

bool constraint_can_hold(const char *constraint, const struct pool *pool)
{
    size_t alternatives = constraint_alternative_count(constraint);
    for (size_t alternative = 0; alternative < alternatives; alternative++)
        if (constraint_holds(constraint, alternative, pool))
            return true;
    return false;
}
