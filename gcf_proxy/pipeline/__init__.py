"""What becomes of one result: detect its data, write candidates, choose one. Does no I/O."""
