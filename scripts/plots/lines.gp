# A line for each series, the first on top.
set xtics scale 0.5 out
if (exists("warmup")) {
    set object rectangle from 0, graph 0 to x(warmup), graph 1 behind \
        fillcolor rgb "#F4F6F8" fillstyle solid noborder
    set label "warm-up" at 0, graph 1 offset 0.5,-1 front textcolor rgb soft
}
# A line of measured points has a mark on each. Other lines have a few, if there are several lines.
every_point = exists("dotted")
mark_size = every_point ? 0.5 : series > 1 ? 0.65 : 0
marks(i) = every_point ? 10000 : 9 + i
plot for [i = series:1:-1] data index i - 1 using (x($1)):(y($2)) \
         with linespoints linetype i pointsize mark_size pointnumber marks(i) notitle, \
     for [i = 1:series] keyentry with linespoints linetype i title names[i]
