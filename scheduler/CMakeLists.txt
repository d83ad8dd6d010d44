add_layer(scheduler base m)
