"""`screen`: what options imply today, beside the forecast to each expiry."""
