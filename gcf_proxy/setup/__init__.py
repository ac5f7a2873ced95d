"""Client set-up: find MCP clients' configs, edit them, and diagnose them."""
