"""Where the functions run: on AWS, or on one machine."""
