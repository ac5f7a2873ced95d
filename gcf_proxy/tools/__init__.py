"""What becomes of a tool's entry in tools/list, and of a call's arguments."""
