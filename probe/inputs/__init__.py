"""Tables, images and videos as people save them."""
