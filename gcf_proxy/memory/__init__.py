"""What the proxy remembers of the results that it has sent, and the refs that name them."""
