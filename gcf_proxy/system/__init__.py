"""What the proxy needs of the machine: its data folder, stderr, and text files."""
