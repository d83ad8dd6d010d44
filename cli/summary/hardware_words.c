#include "cli/summary/hardware_words.h"

#include "base/util/units.h"
#include "cli/summary/words.h"

double hardware_figure(const json_t *pool, const char *name)
{
    return figure_in(pool, "hardware[]", name);
}

bool pool_scales(const json_t *pool)
{
    return json_object_get(pool, "min") != NULL;
}

const char *node_speed_words(struct sheet *sheet, const json_t *pool)
{
    const char *of_streams = "";
    const char *stream;
    const json_t *speed;
    json_object_foreach (json_object_get(pool, "stream_speeds"), stream, speed) {
        const char *words =
            sheet_format(sheet, "%s for %s", human_number(json_number_value(speed)).text, stream);
        of_streams = words_join(&sheet->arena, of_streams, ", ", words);
    }

    const char *words =
        sheet_format(sheet, "assumed speed %s", human_number(hardware_figure(pool, "speed")).text);
    if (*of_streams)
        return sheet_format(sheet, "%s (%s)", words, of_streams);
    return words;
}

const char *node_price_words(struct sheet *sheet, const json_t *pool)
{
    const char *words = "";
    double purchase_price = hardware_figure(pool, "purchase_price");
    double years = hardware_figure(pool, "lifetime") / in_seconds(YEAR);
    if (purchase_price > 0)
        words = sheet_format(sheet, "%s each over %s", money_text(sheet, purchase_price),
                             human_count(years, "year").text);

    double price_per_hour = hardware_figure(pool, "price_per_hour");
    if (price_per_hour > 0)
        words = words_join(&sheet->arena, words, ", and ",
                           sheet_format(sheet, "%s an hour", money_text(sheet, price_per_hour)));
    return words;
}
