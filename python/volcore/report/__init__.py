"""Tables, plots and HTML, from plain frames."""
