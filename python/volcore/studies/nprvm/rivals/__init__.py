"""The NPRVM study's other model classes. Each calls the next change from the last few."""
