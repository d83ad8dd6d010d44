// The layout of a report. From the top it has the title and the date, the answer, the key figures,
// the main table, the warnings, the plots and the assumptions. The details are folded below, and
// are not printed unless the reader has opened them.
#include "cli/report/page.h"

#include <string.h>

#include "base/util/embedded.h"
#include "cli/report/html.h"
#include "cli/report/print_size.h"
#include "cli/report/warning_list.h"
#include "cli/summary/words.h"

enum { MAX_WARNINGS = 50 };

extern const struct embedded PAGE_STYLE[];

// Sets of sections and of kinds of parts are masks of bits.
#define BIT(value) (1U << (value))
#define ANSWER_SECTIONS (BIT(SECTION_ANSWER) | BIT(SECTION_EXCERPT))
#define FOLDED_SECTIONS (BIT(SECTION_DETAILS) | BIT(SECTION_APPENDIX))
#define TABLES_AND_NOTES (BIT(PART_TABLE) | BIT(PART_NOTE))
#define FACTS (BIT(PART_FACT) | BIT(PART_VERBATIM))
#define FACTS_AND_TABLES (FACTS | TABLES_AND_NOTES)

static bool is_among(const struct sheet_part *part, unsigned sections, unsigned kinds)
{
    return (sections & BIT(part->section)) && (kinds & BIT(part->kind));
}

static bool has_parts(const struct sheet *sheet, unsigned sections, unsigned kinds)
{
    for (size_t index = 0; index < sheet->parts.count; index++)
        if (is_among(&sheet->parts.items[index], sections, kinds))
            return true;
    return false;
}

static void put_part(FILE *file, const struct sheet_part *part)
{
    if (part->kind == PART_TABLE) {
        html_table(file, part);
    } else if (part->kind == PART_NOTE) {
        html_sentences(file, "<p class=\"note\">", part->text, "</p>\n");
    } else if (part->kind == PART_VERBATIM) {
        html_text(file, "<div><dt>", part->label, "</dt>");
        html_text(file, "<dd><code>", part->text, "</code></dd></div>\n");
    } else {
        html_text(file, "<div><dt>", part->label, "</dt>");
        html_sentences(file, "<dd>", part->text, "</dd></div>\n");
    }
}

// Facts that follow one another make one list.
static void put_parts(FILE *file, const struct sheet *sheet, unsigned sections, unsigned kinds)
{
    bool is_in_list = false;
    for (size_t index = 0; index < sheet->parts.count; index++) {
        const struct sheet_part *part = &sheet->parts.items[index];
        if (!is_among(part, sections, kinds))
            continue;

        bool is_fact = (FACTS & BIT(part->kind)) != 0;
        if (is_fact != is_in_list)
            fputs(is_fact ? "<dl>\n" : "</dl>\n", file);
        is_in_list = is_fact;
        put_part(file, part);
    }

    if (is_in_list)
        fputs("</dl>\n", file);
}

static const char *title_of(const struct sheet *sheet)
{
    return sheet->title ? sheet->title : sheet->subject;
}

static void put_header(FILE *file, const struct page *page)
{
    const struct sheet *sheet = page->sheet;
    html_text(file, "<header><p class=\"title\">", title_of(sheet), "</p>");
    fputs("<p class=\"date\">", file);
    if (sheet->title)
        html_text(file, "", sheet->subject, " &middot; ");
    html_text(file, "", sheet->date ? sheet->date : page->date, "</p></header>\n");
}

static void put_answer(FILE *file, const struct sheet *sheet)
{
    static const char *const OUTCOME_MARKUP[] = {
        [OUTCOME_NONE] = "<p class=\"outcome\">",
        [OUTCOME_GOOD] = "<p class=\"outcome good\">&#10003; ",
        [OUTCOME_BAD] = "<p class=\"outcome bad\">&#10007; ",
    };

    // The style sheet sets a longer headline in smaller type, so that it fits two lines.
    fprintf(file, "<div class=\"answer\" style=\"--length: %zu\">\n", strlen(sheet->answer));
    if (sheet->outcome_word)
        html_text(file, OUTCOME_MARKUP[sheet->outcome], sheet->outcome_word, "</p>\n");
    html_text(file, "<h1>", sheet->answer, "</h1>\n");
    if (sheet->explanation)
        html_sentences(file, "<p class=\"explanation\">", sheet->explanation, "</p>\n");
    fputs("</div>\n", file);
}

static void put_key_figures(FILE *file, const struct page *page)
{
    const struct sheet *sheet = page->sheet;
    if (!has_parts(sheet, ~0U, BIT(PART_KEY_FIGURE)))
        return;

    fputs("<div class=\"key-figures\">\n", file);
    for (size_t index = 0; index < sheet->parts.count; index++) {
        const struct sheet_part *part = &sheet->parts.items[index];
        if (part->kind != PART_KEY_FIGURE)
            continue;

        html_text(file, "<div><span>", as_opening(&page->gallery->arena, part->label), "</span>");
        html_text(file, "<b>", part->text, "</b>");
        html_text(file, "<span>", part->remark, "</span></div>\n");
    }
    fputs("</div>\n", file);
}

static void put_warning_items(FILE *file, const struct warning_list *list, size_t from, size_t to)
{
    fputs("<ul>\n", file);
    for (size_t index = from; index < to && index < MAX_WARNINGS; index++)
        html_sentences(file, "<li>", list->texts.items[index], "</li>\n");
    if (to > MAX_WARNINGS)
        fputs("<li>warnings.txt has the rest.</li>\n", file);
    fputs("</ul>\n", file);
}

static void put_warnings(FILE *file, const struct warning_list *list)
{
    size_t count = list->texts.count;
    if (count == 0)
        return;

    fprintf(file, "<section class=\"warnings\"><h2>%s</h2>\n", count == 1 ? "Warning" : "Warnings");
    put_warning_items(file, list, 0, list->open_count);
    if (list->open_count < count) {
        fprintf(file, "<details><summary>%zu more, in report.html</summary>\n",
                count - list->open_count);
        put_warning_items(file, list, list->open_count, count);
        fputs("</details>\n", file);
    }
    fputs("</section>\n", file);
}

static bool has_plots(const struct gallery *gallery, bool is_folded)
{
    for (size_t index = 0; index < gallery->plots.count; index++) {
        const struct plot *plot = gallery->plots.items[index];
        if (plot->svg && plot->is_folded == is_folded)
            return true;
    }
    return false;
}

static void put_plots(FILE *file, const struct gallery *gallery, bool is_folded)
{
    if (!has_plots(gallery, is_folded))
        return;

    fputs("<div class=\"plots\">\n", file);
    for (size_t index = 0; index < gallery->plots.count; index++) {
        const struct plot *plot = gallery->plots.items[index];
        if (plot->svg && plot->is_folded == is_folded)
            html_plot(file, plot);
    }
    fputs("</div>\n", file);
}

static void put_assumptions(FILE *file, const struct sheet *sheet)
{
    if (!has_parts(sheet, BIT(SECTION_ASSUMPTIONS), FACTS_AND_TABLES))
        return;

    fputs("<section class=\"assumptions\"><h2>Assumptions</h2>\n", file);
    put_parts(file, sheet, BIT(SECTION_ASSUMPTIONS), FACTS_AND_TABLES);
    fputs("</section>\n", file);
}

static void put_article(FILE *file, const struct page *page, const struct warning_list *warnings)
{
    const struct sheet *sheet = page->sheet;
    fputs(sheet->is_one_page ? "<article class=\"one-page\">\n" : "<article>\n", file);
    put_header(file, page);
    put_answer(file, sheet);
    put_key_figures(file, page);
    put_parts(file, sheet, ANSWER_SECTIONS, FACTS_AND_TABLES);

    // In a report of several pages, warnings after the plots would go unseen.
    if (!sheet->is_one_page)
        put_warnings(file, warnings);
    put_parts(file, sheet, BIT(SECTION_BODY), FACTS);
    put_plots(file, page->gallery, false);
    put_parts(file, sheet, BIT(SECTION_BODY), TABLES_AND_NOTES);
    if (sheet->is_one_page)
        put_warnings(file, warnings);

    put_assumptions(file, sheet);
    html_text(file, "<footer>Made by Headroom ", json_text(page->gallery->summary, "version"),
              ".</footer>\n");
    fputs("</article>\n", file);
}

static void put_details(FILE *file, const struct page *page)
{
    if (has_parts(page->sheet, FOLDED_SECTIONS, FACTS_AND_TABLES)) {
        fputs("<details><summary>Details</summary>\n", file);
        put_parts(file, page->sheet, FOLDED_SECTIONS, FACTS_AND_TABLES);
        fputs("</details>\n", file);
    }

    if (has_plots(page->gallery, true)) {
        fputs("<details><summary>More plots</summary>\n", file);
        put_plots(file, page->gallery, true);
        fputs("</details>\n", file);
    }

    if (*page->scenario) {
        bool is_study = json_object_get(page->gallery->summary, "vary") != NULL;
        fprintf(file, "<details><summary>The scenario%s</summary>",
                is_study ? ", before any key is varied" : "");
        html_text(file, "<pre>", page->scenario, "</pre></details>\n");
    }
}

void page_write(const struct page *page, FILE *file)
{
    fputs("<!DOCTYPE html>\n"
          "<html lang=\"en\">\n"
          "<meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          file);
    html_text(file, "<title>", title_of(page->sheet), "</title>\n");

    struct warning_list warnings = gather_warnings(page);
    fprintf(file, "<style>\n%s", PAGE_STYLE[0].text);
    fprintf(file, "@media print { :root { font-size: %gpx; } }\n</style>\n",
            print_size(page->sheet, &warnings));

    fputs("<main>\n", file);
    put_article(file, page, &warnings);
    put_details(file, page);
    fputs("</main>\n</html>\n", file);
    array_free(&warnings.texts);
}
