"""Each story is an operator's day with one installation. They run side by side."""
