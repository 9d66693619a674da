"""`infer eval benchmark`: scoring models on the questions that `exports benchmark` wrote."""
