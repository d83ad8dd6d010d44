add_layer(scheduler base)
