add_layer(explain sim)
