# One figure over several results: its values, the baseline, the worst value that is no regression,
# and a cross on each regression.
set xtics scale 0.5 out
set xrange [-0.5:results - 0.5]
set errorbars 0
plot y(baseline) with lines linecolor rgb soft linewidth 1 title "baseline", \
     data index 0 using 1:($3 >= 0 ? y($3) : NaN):(0.5) with xerrorbars \
         linecolor rgb colours[6] linewidth 2 pointsize 0 notitle, \
     keyentry with lines linecolor rgb colours[6] linewidth 2 title "limit", \
     data index 0 using 1:(y($2)) with linespoints linetype 1 pointsize 0.7 notitle, \
     data index 0 using 1:($4 > 0 ? y($2) : NaN) with points pointtype 2 pointsize 1.5 linewidth 2.5 \
         linecolor rgb ink title crossed
