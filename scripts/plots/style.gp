# The look that all plots share.
set encoding utf8
look = 'dynamic noenhanced font "Arial,14" background "white"'
set terminal svg size 900,400 @look

# Okabe and Ito's palette, which people with any common colour blindness can tell apart.
array colours[7] = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000"]
ink = "#1F2933"
soft = "#52606D"
faint = "#E4E7EB"

# Each colour goes with a dash and a shape of its own, so that series can be told apart in grey.
array shapes[7] = [7, 5, 9, 13, 11, 6, 4]
set dashtype 1 solid
set dashtype 2 (10,3)
set dashtype 3 (3,2)
set dashtype 4 (12,3,3,3)
set dashtype 5 (6,5)
set dashtype 6 (18,4)
set dashtype 7 (10,2,2,2,2,2)
do for [i = 1:7] {
    set linetype i linecolor rgb colours[i] linewidth 2 dashtype i pointtype shapes[i] pointsize 0.65
}
# Areas have these patterns instead, of which the first is solid. Their edges are not dashed.
solid_edges = 'set for [i = 1:7] linetype i dashtype solid'
array hatchings[7] = [3, 2, 4, 1, 5, 6, 7]

set label 1 at screen 0, screen 1 offset 0.2,-1 font "Arial Bold,17" textcolor rgb ink
set tmargin 4
set rmargin 3
set border 1 linecolor rgb soft
set tics nomirror scale 0 textcolor rgb soft
set xtics ()
set ytics ()
set xtics offset 0,0.3
set xlabel offset 0,0.6 textcolor rgb soft
set ylabel textcolor rgb soft
set grid ytics back linetype 1 linecolor rgb faint linewidth 1
set key at graph 0, graph 1.02 left bottom horizontal reverse Left samplen 2.5 textcolor rgb ink

# Where a value goes on each axis; a logarithmic one replaces its function.
x(value) = value
y(value) = value
array names[11]
array goals[2]
array goal_names[2]
array shades[11]
# gnuplot looks at the first item of a loop in a plot command, even if the loop is empty.
do for [i = 1:11] { names[i] = ""; shades[i] = 1 }
