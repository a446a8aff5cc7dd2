"""One function and one result class per job: the public library."""
