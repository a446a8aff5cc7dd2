"""`risk`: a book's risk tonight, what someone must look at, and the pack that validates it."""
