# A line for each series, the first on top.
set xtics scale 0.5 out
if (exists("warmup")) {
    set object rectangle from 0, graph 0 to x(warmup), graph 1 behind \
        fillcolor rgb "#F4F6F8" fillstyle solid noborder
    set label "warm-up" at 0, graph 1 offset 0.5,-1 front textcolor rgb soft
}
dot = exists("dotted") ? 0.45 : 0
plot for [i = series:1:-1] data index i - 1 using (x($1)):(y($2)) \
         with linespoints linetype i pointtype (dot > 0 ? 7 : -1) pointsize dot notitle, \
     for [i = 1:series] keyentry with lines linetype i linewidth 3 title names[i]
