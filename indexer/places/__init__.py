"""Where footage was taken: routes from its metadata or a GPX file, and places as people type them."""
