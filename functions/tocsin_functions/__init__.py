"""One package for each Lambda function."""
