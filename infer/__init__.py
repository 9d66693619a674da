"""Theory-of-Mind reasoning with a dataset, and its evaluation."""

from typing import TYPE_CHECKING

from annotate.lazy import importer

if TYPE_CHECKING:
    from infer.access import ModelAccess as ModelAccess
    from infer.dry_run import estimate_cost as estimate_cost
    from infer.metrics.scores import score_responses as score_responses
    from infer.persuasion.chat import Persuader as Persuader
    from infer.persuasion.chat import chat_persuasion as chat_persuasion
    from infer.persuasion.chat import replay_persuasion as replay_persuasion
    from infer.persuasion.evaluation import evaluate_persuasion as evaluate_persuasion
    from infer.persuasion.inference import predict_persuasion as predict_persuasion
    from infer.persuasion.settings import Settings as Settings
    from infer.persuasion.sweeps import sweep_persuasion as sweep_persuasion
    from infer.support.adapter.run import train_reasoner as train_reasoner
    from infer.support.adapter.settings import TrainingSettings as TrainingSettings
    from infer.support.chat import chat_support as chat_support
    from infer.support.evaluation import evaluate_support as evaluate_support
    from infer.support.inference import predict_states as predict_states
    from infer.support.inference import respond as respond
    from infer.support.judge import JudgeSettings as JudgeSettings
    from infer.support.judge import judge_responses as judge_responses
    from infer.tombench.evaluation import evaluate_tombench as evaluate_tombench

_HOMES = {
    "JudgeSettings": "infer.support.judge",
    "ModelAccess": "infer.access",
    "Persuader": "infer.persuasion.chat",
    "Settings": "infer.persuasion.settings",
    "TrainingSettings": "infer.support.adapter.settings",
    "chat_persuasion": "infer.persuasion.chat",
    "chat_support": "infer.support.chat",
    "estimate_cost": "infer.dry_run",
    "evaluate_persuasion": "infer.persuasion.evaluation",
    "evaluate_support": "infer.support.evaluation",
    "evaluate_tombench": "infer.tombench.evaluation",
    "judge_responses": "infer.support.judge",
    "predict_persuasion": "infer.persuasion.inference",
    "predict_states": "infer.support.inference",
    "replay_persuasion": "infer.persuasion.chat",
    "respond": "infer.support.inference",
    "score_responses": "infer.metrics.scores",
    "sweep_persuasion": "infer.persuasion.sweeps",
    "train_reasoner": "infer.support.adapter.run",
}
__all__ = list(_HOMES)
__getattr__ = importer(__name__, _HOMES)
