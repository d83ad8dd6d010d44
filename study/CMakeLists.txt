add_layer(study sim)
