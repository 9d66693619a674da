"""`annotate pretag`, `calibrate` and `summarize`. The taggers are in `taggers` and `builtin`."""
