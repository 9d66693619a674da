"""`exports benchmark`: multiple-choice questions from accepted labels, with an audit of them.

`facts` reads what the labels say, `options` finds wrong options for it, `audit` scores baselines
that cannot read the dialogue, and `prompts` makes the rows that `question_file` describes.
"""
