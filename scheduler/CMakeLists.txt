add_layer(scheduler FOLDERS . nodes queue planner placement core policies LINKS util m)
add_subdirectory(lib)
