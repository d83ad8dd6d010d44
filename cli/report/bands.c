#include "cli/report/bands.h"

#include <math.h>

static void add_to_bin(struct bands *bands, size_t bin, double duration)
{
    double sum = 0;
    for (size_t band = 0; band < MAX_BANDS; band++) {
        bands->integrals[band][bin] += duration * bands->amounts[band];
        bands->totals[band] += duration * bands->amounts[band];
        sum += bands->amounts[band];
    }
    if (duration > 0)
        bands->peaks[bin] = fmax(bands->peaks[bin], sum);
}

void bands_advance(struct bands *bands, double time)
{
    time = fmin(fmax(time, bands->time), bands->span);
    double bin_width = bands->span / BAND_BINS;
    for (size_t bin = (size_t)(bands->time / bin_width); bin < BAND_BINS && bands->time < time;
         bin++) {
        double end = fmin((double)(bin + 1) * bin_width, time);
        double duration = fmax(end - bands->time, 0);
        add_to_bin(bands, bin, duration);
        bands->time += duration;
    }
    bands->time = time;
}

static void put_steps(struct plot *plot, const struct bands *bands, const double *heights)
{
    double bin_width = bands->span / BAND_BINS;
    for (size_t bin = 0; bin < BAND_BINS; bin++) {
        fprintf(plot->data, "%.8g %.6g\n", (double)bin * bin_width, heights[bin]);
        fprintf(plot->data, "%.8g %.6g\n", (double)(bin + 1) * bin_width, heights[bin]);
    }
}

// The data is the band's outline, back along its bottom and then on along its top. A band in many
// pieces would take megabytes in a PDF, which stores the hatching anew for each.
void bands_stack(struct plot *plot, struct bands *bands, size_t band, const char *title,
                 size_t fill)
{
    plot_start_series(plot, title);
    plot_set_number(plot, phrase_of("shades[%zu]", plot->series_count).text, (double)fill);

    double bin_width = bands->span / BAND_BINS;
    for (size_t bin = BAND_BINS; bin-- > 0;) {
        fprintf(plot->data, "%.8g %.6g\n", (double)(bin + 1) * bin_width, bands->tops[bin]);
        fprintf(plot->data, "%.8g %.6g\n", (double)bin * bin_width, bands->tops[bin]);
        bands->tops[bin] += bands->integrals[band][bin] / bin_width;
    }
    put_steps(plot, bands, bands->tops);
}

// It is no series, so that it leaves all the colours to the bands.
void bands_add_line(struct plot *plot, const struct bands *bands, const double *heights,
                    const char *title)
{
    plot_reserve_legend_entry(plot, title);
    plot_set_text(plot, "line_name", title);
    fputs("\n\n# line\n", plot->data);
    put_steps(plot, bands, heights);
}
