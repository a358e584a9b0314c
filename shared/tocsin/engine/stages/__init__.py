"""The stages that keep state. Each takes a hit and passes on none, one or more."""
