"""What the rest of the package takes: panels, histories, and how they were read."""
