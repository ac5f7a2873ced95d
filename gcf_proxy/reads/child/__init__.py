"""What runs in a query's own process. It starts for each query, so it imports little."""
