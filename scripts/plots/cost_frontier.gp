# Wait against cost. The first block of data is the frontier, and the second has all points.
set xtics scale 0.5 out
do for [i = 1:goal_count] {
    set arrow from graph 0, first y(goals[i]) to graph 1, first y(goals[i]) nohead front \
        linecolor rgb colours[6] linewidth 1.5 dashtype (6,4)
    set label goal_names[i] at graph 1, first y(goals[i]) right offset 0,0.7 front textcolor rgb colours[6]
}
set errorbars 0
plot data index 0 using (x($1)):(y($2)):(x($3)):(x($4)):(y($5)):(y($6)) \
         with xyerrorbars linecolor rgb "#B0" . colours[1][2:] linewidth 1.5 pointsize 0 notitle, \
     data index 1 using (x($1)):(y($2)) \
         with points pointtype 6 pointsize 0.65 linewidth 1.5 linecolor rgb soft title names[2], \
     data index 0 using (x($1)):(y($2)) with linespoints linetype 1 pointsize 0.8 title names[1], \
     data index 1 using (x($1)):($7 > 0 ? y($2) : NaN) \
         with points pointtype 2 pointsize 1.4 linewidth 2 linecolor rgb colours[6] title crossed
