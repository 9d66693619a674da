"""The headings under which the `infer` commands list their flags."""

from annotate.cli.help_sections import with_sections

InferCommand = with_sections(
    {
        "Which dialogues": "--split --per-scenario --speaker --column",
        "The method's settings": (
            "--alpha --beta --summaries --embedder --tuning --history --keep-long"
        ),
        "Sampling": "--temperature --runs --seed",
        "Scoring": "--judge --judge-base-url --judge-turns --judge-samples --metrics --vectors",
    }
)
TrainCommand = with_sections(
    {
        "Examples": "--knowledge --teacher --history --max-length --validation-limit",
        "LoRA": "--rank --alpha --dropout --modules",
        "Training": "--rate --batch --micro-batch --save-memory --save-every --seed",
    }
)
