# A cell for each pair of values, framed where the goals are met.
set terminal svg size 900,(rows > 8 ? 540 : 170 + 44 * rows) @look
set tmargin 3
set rmargin 12
set xrange [-0.5:columns - 0.5]
set yrange [-0.5:rows - 0.5]
unset grid
unset key
unset border
set cbrange [0:1]
set cbtics (lightest palest, darkest 1)
set format cb ""
set colorbox noborder
set palette defined (0 "#F0F6FB", 0.5 colours[5], 1 "#00456B")
set style fill solid border rgb "white"
@solid_edges
plot data using 1:2:(0.5):(0.5):4 with boxxyerror linecolor palette linewidth 1, \
     data using 1:($6 > 0 ? $2 : NaN):(0.46):(0.44) with boxxyerror \
         fillstyle empty border rgb colours[2] linecolor rgb colours[2] linewidth 2, \
     data using 1:(labelled ? $2 : NaN):(strcol(5)):($4 > 0.62 ? 0xFFFFFF : 0x1F2933) \
         with labels font (columns > 12 ? ",11" : ",13") textcolor rgb variable
