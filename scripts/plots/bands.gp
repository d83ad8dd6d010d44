# Bands stacked on one another, below a line that is level or follows the data. A band keeps its colour from plot to plot.
array fills[17] = ["#B8D8EB", "#332288", "#AA4499", "#117733", "#666666", "#8C6D1F", "#000000", "#4B3FA6", "#B86E00", colours[6], "#00795A", "#A8507F", "#882255", "#6B6B1F", colours[1], soft, "#661100"]
set xtics scale 0.5 out
if (exists("top")) {
    set arrow from graph 0, first top to graph 1, first top nohead front linecolor rgb soft
}
if (exists("max_nodes")) {
    set arrow from graph 0, first max_nodes to graph 1, first max_nodes nohead front linecolor rgb ink dashtype 2
    set label "max" at graph 1, first max_nodes offset 0.5,0 front textcolor rgb ink
    set rmargin 5
}
if (exists("min_nodes")) {
    set arrow from graph 0, first min_nodes to graph 1, first min_nodes nohead front linecolor rgb ink dashtype 3
    set label "min" at graph 1, first min_nodes offset 0.5,0 front textcolor rgb ink
    set rmargin 5
}
has_line = exists("line_name")
if (!has_line) { line_name = "" }
# So that they can be told apart in grey, the lowest band is pale, the next is dark, and the rest are
# hatched.
set style fill solid noborder
solids = series < 2 ? series : 2
fill(i) = fills[int(shades[i])]
@solid_edges
plot for [i = 1:solids] data index i - 1 using 1:2 with filledcurves closed linecolor rgb fill(i) notitle, \
     for [i = 3:series] data index i - 1 using 1:2 with filledcurves closed linecolor rgb fill(i) \
         fillstyle pattern hatchings[i - 1] noborder notitle, \
     for [i = 1:solids] keyentry with boxes linecolor rgb fill(i) title names[i], \
     for [i = 3:series] keyentry with boxes linecolor rgb fill(i) \
         fillstyle pattern hatchings[i - 1] noborder title names[i], \
     for [i = 1:has_line] data index series using 1:2 with lines linecolor rgb soft linewidth 1 title line_name
