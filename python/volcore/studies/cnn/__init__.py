"""Aradi, Petneházi and Gáll: a CNN trained across stocks, against ARIMA, on one split by date."""
