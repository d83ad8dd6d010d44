# A row for each node, the first on top. Idle is grey, partly used is orange, and full is blue.
# A node that is reserved, draining or down has a colour from below 0 on the palette. So that it
# stands out in grey too, the first two are hatched.
set terminal svg size 900,(rows > 20 ? 540 : rows > 6 ? 440 : 320) @look
set yrange [rows - 0.5:-0.5]
set xtics scale 0.5 out
set ytics font ",12"
set tmargin 5 # the key has two rows
set key at screen 0.1, graph 1.02
unset grid
unset colorbox
set cbrange [-3:1]
set palette defined (-3 ink, -2 colours[4], -1 colours[3], 0 "#EEF1F4", 0.05 "#EEF1F4", 0.1 "#F8D68C", 0.9 "#E69F00", 0.95 colours[1], 1 colours[1])
# Edges in a box's own colour close the hairlines between boxes.
set style fill solid border
half = rows > 32 ? 0.5 : 0.44
plot data using 2:1:2:3:($1 - half):($1 + half):($5 > 0 ? -$5 : $4) with boxxyerror linecolor palette linewidth 0.4 notitle, \
     for [i = 1:2] data using 2:($5 == i ? $1 : NaN):2:3:($1 - half):($1 + half) with boxxyerror \
         linecolor rgb colours[2 + i] fillstyle pattern hatchings[1 + i] noborder notitle, \
     keyentry with boxes linecolor rgb "#EEF1F4" title "Idle", \
     keyentry with boxes linecolor rgb "#F8D68C" title "A little used", \
     keyentry with boxes linecolor rgb colours[2] title "Mostly used", \
     keyentry with boxes linecolor rgb colours[1] title "Full", \
     for [i = 1:shows_reserved] keyentry with boxes linecolor rgb colours[3] fillstyle pattern hatchings[2] title "Reserved", \
     for [i = 1:shows_draining] keyentry with boxes linecolor rgb colours[4] fillstyle pattern hatchings[3] title "Draining", \
     for [i = 1:shows_down] keyentry with boxes linecolor rgb ink title "Down"
