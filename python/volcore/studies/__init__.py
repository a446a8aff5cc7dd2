"""The two papers, each in a folder with its protocol, rivals, result and report."""
