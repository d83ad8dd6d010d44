# A group of bars for each class, with a bar for each series.
width = 0.86 / series
shift(i) = (i - (series + 1) / 2.0) * width
padding = groups < 4 ? (4 - groups) / 2.0 : 0
set xrange [-0.55 - padding:groups - 0.45 + padding]
set boxwidth 0.92 * width
@solid_edges
plot data index 0 using ($1 + shift(1)):(y($2)) with boxes linetype 1 fillstyle solid noborder title names[1], \
     for [i = 2:series] data index i - 1 using ($1 + shift(i)):(y($2)) \
         with boxes linecolor rgb colours[i] linewidth 1.5 fillstyle pattern hatchings[i] border title names[i], \
     for [i = 1:series] data index i - 1 using ($1 + shift(i)):(y($2)):(strcol(3)) \
         with labels offset 0,0.6 font (groups > 6 ? ",9" : ",12") textcolor rgb ink notitle
