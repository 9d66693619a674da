# The public names. lazy_loader reads this file, and imports each name when it is first used.

from .benchmarks.export import export_benchmark as export_benchmark
from .chat import export_chat as export_chat
from .dataset import export_dataset as export_dataset
from .diff import diff_datasets as diff_datasets
from .experience import export_experience as export_experience
from .native import export_native as export_native
from .review import export_review as export_review
