# Means with their intervals: lines with bands along numbers, points with bars along names.
set xtics scale 0.5 out
do for [i = 1:goal_count] {
    set arrow from graph 0, first y(goals[i]) to graph 1, first y(goals[i]) nohead front \
        linecolor rgb colours[6] linewidth 1.5 dashtype (6,4)
    if (exists("goal_on_left")) {
        set label goal_names[i] at graph 0, first y(goals[i]) left offset 1,0.7 front textcolor rgb colours[6]
    } else {
        set label goal_names[i] at graph 1, first y(goals[i]) right offset 0,0.7 front textcolor rgb colours[6]
    }
}
if (exists("chosen_x")) {
    set label at x(chosen_x), y(chosen_y) "" front \
        point pointtype 6 pointsize 1.7 linewidth 2 linecolor rgb ink
}
chosen = exists("chosen_x") ? chosen_name : ""
shift(i) = (i - (series + 1) / 2.0) * 0.1
set style line 9 pointtype 2 pointsize 1.4 linewidth 2 linecolor rgb colours[6]
if (ordered) {
    plot for [i = 1:series] data index i - 1 using (x($1)):(y($3)):(y($4)) \
             with filledcurves linetype i fillstyle transparent solid 0.2 noborder notitle, \
         for [i = 1:series] data index i - 1 using (x($1)):(y($2)) \
             with linespoints linetype i title names[i], \
         for [i = 1:series] data index i - 1 using (x($1)):($5 > 0 ? y($2) : NaN) \
             with points linestyle 9 title (i == 1 ? crossed : ""), \
         keyentry with points pointtype 6 pointsize 1.2 linewidth 2 linecolor rgb ink title chosen
} else {
    plot for [i = 1:series] data index i - 1 using ($1 + shift(i)):(y($2)):(y($3)):(y($4)) \
             with yerrorbars linetype i dashtype solid pointsize 0.9 notitle, \
         for [i = 1:series] keyentry with points linetype i pointsize 0.9 title names[i], \
         for [i = 1:series] data index i - 1 using ($1 + shift(i)):($5 > 0 ? y($2) : NaN) \
             with points linestyle 9 title (i == 1 ? crossed : "")
}
