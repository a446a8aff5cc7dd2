"""The dilated causal CNN of Aradi, Petneházi and Gáll. Only training imports torch."""
