"""Reading the JSON and YAML that people type, and writing it back."""
