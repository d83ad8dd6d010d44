# Bands stacked on one another, up to a line at the top. A band keeps its colour from plot to plot.
array fills[16] = ["#B8D8EB", "#332288", "#AA4499", "#117733", "#999999", "#DDCC77", "#000000", colours[2], colours[6], colours[3], colours[4], "#882255", "#999933", colours[1], soft, "#661100"]
set xtics scale 0.5 out
set arrow from graph 0, first top to graph 1, first top nohead front linecolor rgb soft
set style fill solid noborder
# All bands but the lowest are hatched, each in its own way, so that they can be told apart in grey.
array hatchings[7] = [0, 4, 5, 1, 6, 7, 2]
plot for [i = 1:series] data index i - 1 using 1:2:3 with filledcurves linecolor rgb fills[int(shades[i])] notitle, \
     for [i = 1:series] keyentry with boxes linecolor rgb fills[int(shades[i])] title names[i]
