"""What the user asked of the proxy, and the config file that can say it."""
