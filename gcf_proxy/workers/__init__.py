"""Large jobs run in other processes, which can use other cores and be stopped."""
