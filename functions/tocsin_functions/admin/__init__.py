"""Everything in the API except taking in events."""
