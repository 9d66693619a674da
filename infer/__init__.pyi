# The public names. lazy_loader reads this file, and imports each name when it is first used.

from .access import ModelAccess as ModelAccess
from .benchmarks.evaluation import evaluate_benchmark as evaluate_benchmark
from .dry_run import estimate_cost as estimate_cost
from .metrics.scores import score_responses as score_responses
from .persuasion.chat import Persuader as Persuader
from .persuasion.chat import chat_persuasion as chat_persuasion
from .persuasion.chat import replay_persuasion as replay_persuasion
from .persuasion.evaluation import evaluate_persuasion as evaluate_persuasion
from .persuasion.inference import predict_persuasion as predict_persuasion
from .persuasion.settings import Settings as Settings
from .persuasion.sweeps import sweep_persuasion as sweep_persuasion
from .support.adapter.run import train_reasoner as train_reasoner
from .support.adapter.settings import TrainingSettings as TrainingSettings
from .support.chat import chat_support as chat_support
from .support.evaluation import evaluate_support as evaluate_support
from .support.inference import predict_states as predict_states
from .support.inference import respond as respond
from .support.judge import JudgeSettings as JudgeSettings
from .support.judge import judge_responses as judge_responses
from .tombench.evaluation import evaluate_tombench as evaluate_tombench
