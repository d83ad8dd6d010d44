add_layer(scheduler FOLDERS . nodes limits queue planner placement core policies lifecycle LINKS util m)
add_subdirectory(lib)
