"""`qc report`: how far the labels of a workspace or a ratings table can be trusted."""
