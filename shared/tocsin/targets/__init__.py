"""The only code that calls Step Functions or Lambda."""
