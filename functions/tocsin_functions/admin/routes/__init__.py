"""The admin routes, one module for each thing that they manage."""
