"""Find the data in a result. `notations` reads one text, and `content` a result's blocks."""
