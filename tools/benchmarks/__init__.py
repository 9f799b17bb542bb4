"""One module for each topic of tools/bench. Each has `rows(bench)`, which yields its rows."""
