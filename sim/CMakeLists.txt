add_layer(sim scenario)
