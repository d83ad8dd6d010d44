# A row for each node, the first on top. Idle is grey, partly used is orange, and full is blue.
# A node that is down is black, one that boots is indigo, and one that is not there is white.
# So that they can be told from the rest in grey, one that is reserved
# is a thin bar and one that is draining is an empty frame, both on white.
set terminal svg size 900,(rows > 20 ? 540 : rows > 6 ? 440 : 320) @look
set yrange [rows - 0.5:-0.5]
set xtics scale 0.5 out
set ytics font ",12"
set tmargin 5 # the key has two rows
set key at screen 0.1, graph 1.02
unset grid
unset colorbox
idle = exists("shows_absent") ? "#CBD2D9" : "#EEF1F4" # beside white, it must be darker
set cbrange [-5:1]
set palette defined (-5 "white", -4 "#332288", -3 ink, -2 "white", -1 "white", 0 idle, 0.05 idle, 0.1 "#F8D68C", 0.9 "#E69F00", 0.95 colours[1], 1 colours[1])
# Edges in a box's own colour close the hairlines between boxes.
set style fill solid border
half = rows > 32 ? 0.5 : 0.44
@solid_edges
plot data using 2:1:2:3:($1 - half):($1 + half):($5 > 0 ? -$5 : $4) with boxxyerror linecolor palette linewidth 0.4 notitle, \
     for [i = 1:shows_reserved] data using 2:($5 == 1 ? $1 : NaN):2:3:($1 - half / 3):($1 + half / 3) \
         with boxxyerror linecolor rgb colours[3] linewidth 0.4 notitle, \
     for [i = 1:shows_draining] data using 2:($5 == 2 ? $1 : NaN):2:3:($1 - 0.8 * half):($1 + 0.8 * half) \
         with boxxyerror linecolor rgb "#A8507F" linewidth 1.2 fillstyle empty border notitle, \
     keyentry with boxes linecolor rgb idle title "Idle", \
     keyentry with boxes linecolor rgb "#F8D68C" title "A little used", \
     keyentry with boxes linecolor rgb colours[2] title "Mostly used", \
     keyentry with boxes linecolor rgb colours[1] title "Full", \
     for [i = 1:shows_reserved] keyentry with lines linecolor rgb colours[3] linewidth 5 title "Reserved", \
     for [i = 1:shows_draining] keyentry with boxes linecolor rgb "#A8507F" fillstyle empty border title "Draining", \
     for [i = 1:shows_booting] keyentry with boxes linecolor rgb "#332288" title "Booting", \
     for [i = 1:shows_down] keyentry with boxes linecolor rgb ink title "Down"
