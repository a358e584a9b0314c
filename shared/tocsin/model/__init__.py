"""The types that cross a boundary: the API's, the store's and the settings."""
