add_layer(scheduler FOLDERS . nodes limits queue planner placement core scaling policies lifecycle LINKS util m)
add_subdirectory(lib)
