"""Takes in deliveries. Slack waits only 3 s, cold start included, so it imports little."""
