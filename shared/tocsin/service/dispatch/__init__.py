"""The dispatcher's threads, which call the use cases for whichever tenant is due."""
