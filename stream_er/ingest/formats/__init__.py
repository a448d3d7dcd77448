"""One reader for each file format. Each has `read(file, stream)`, which yields chunks."""
