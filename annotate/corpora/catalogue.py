"""The public corpora that tomkit knows: where to download each, who made it, and its terms."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

_RESEARCH_ONLY = "CC BY-NC 4.0: for research only, with credit, and no commercial use."
_UNSTATED = "Its repository states no licence. Ask its authors before you redistribute it."


@dataclass(frozen=True)
class PublicCorpus:
    """One published corpus: where its files are on GitHub, its licence and its citation."""

    title: str
    repository: str
    commit: str
    files: Mapping[str, str | None]
    """The git blob id (a checksum) of each file by its repository path.

    It is None where the id is not known. Such a download is checked by its dialogues and labels.
    """
    licence: str | None
    """The licence's identifier as the Hugging Face Hub spells it, or None if none is stated."""
    terms: str
    citation: str
    labelled_by: str = ""
    """Who made the corpus's labels, in words for a dataset card."""
    origin: Literal["people", "model", "unknown"] = "unknown"
    """Whether people or a model made the corpus's labels."""
    builds_on: str | None = None
    """The catalogue key of the corpus from which this one took its dialogues, if any."""
    used_by: str | None = None
    """The command that reads a download which holds no dialogues, with {} for its folder."""


CATALOGUE = {
    "persuasivetom": PublicCorpus(
        title="PersuasiveToM",
        repository="Yu-Fangxu/PersuasiveToM",
        commit="daade8f1b6e8a7c3018c0446c16380a8d31960ed",
        files={
            "data/behavior_qa.json": "b0f13f4b817fbaed4df473fabfb5f4e5d34979cd",
            "data/desire_ee.json": "a4789f81de2b73a3ecebdd2f9061fd51bd7833c3",
        },
        licence=None,
        terms=_UNSTATED,
        citation="Yu et al. (2025). PersuasiveToM: A Benchmark for Evaluating Machine Theory of "
        "Mind in Persuasive Dialogues. arXiv:2502.21017.",
    ),
    "tom-bpd": PublicCorpus(
        title="ToM-BPD",
        repository="lucianma05-create/TTBYS",
        commit="76c864b18d74e31efce492951a32e5252238e906",
        files={"data/ToM_BPD.json": None},
        licence=None,
        terms=_UNSTATED,
        citation="Ma et al. Think Thrice Before You Speak: Dual knowledge-enhanced Theory-of-Mind "
        "Reasoning for Persuasive Agents.",
        labelled_by="the ToM-BPD authors' annotators",
        origin="people",
        builds_on="persuasivetom",
    ),
    "esconv": PublicCorpus(
        title="ESConv",
        repository="thu-coai/Emotional-Support-Conversation",
        commit="f262d062ad74cb39b17ea476facc81568ddcba24",
        files={
            "ESConv.json": "2f7a69eeda505053eac68f9ab26fd728d0f6db31",
            "FailedESConv.json": "d6c9172720c8d23d09a8a5dac779f59a8bc3077e",
        },
        licence="cc-by-nc-4.0",
        terms=_RESEARCH_ONLY,
        citation="Liu et al. (2021). Towards Emotional Support Dialog Systems. ACL-IJCNLP.",
    ),
    "mentos": PublicCorpus(
        title="MENTOS",
        repository="KUNLP/MENTOS",
        commit="c850a38a4453edbdac86b8ba015f8092f7d82d66",
        files={"MENTOS.zip": "4ee2d3c80ef949db6b7e6c075b2c0a28c3a93fd7"},
        licence="cc-by-nc-4.0",
        terms=_RESEARCH_ONLY,
        citation="Kim and Kim. A Mental State Extraction Dataset for Theory-of-Mind-based "
        "Reasoning in Emotional Support Conversations.",
        labelled_by="GPT-4o, prompted by the MENTOS authors",
        origin="model",
        builds_on="esconv",
    ),
    "extes": PublicCorpus(
        title="ExTES",
        repository="pandazzh2020/ExTES",
        commit="4e30f3d6d4232175e86c17f69e9e5713399caeb4",
        files={"ExTES.zip": "3677ee03f04ed6ad6394e6970cfd3058589476d1"},
        licence=None,
        terms="Read the terms in its repository before you use or redistribute it.",
        citation="Zheng et al. (2024). Self-chats from Large Language Models Make Small Emotional "
        "Support Chatbot Better. ACL.",
    ),
    "tombench": PublicCorpus(
        title="ToMBench",
        repository="zhchen18/ToMBench",
        commit="4f491f0784ed31ef93a8837615fbc48f885cf78d",
        files={
            "data/Ambiguous Story Task.jsonl": "9233b4dcf7b42549a5acd5a727b66242d47cff16",
            "data/Completion of Failed Actions.jsonl": "831fd7899bbf38c92810433a46493952b55e79d0",
            "data/Discrepant Desires.jsonl": "963a9e9acbadaf6fde3c5b16855d8d00284b6ecb",
            "data/Discrepant Emotions.jsonl": "6cacb5003c58709580b2276e15301399f26e9c67",
            "data/Discrepant Intentions.jsonl": "7b31a265220dd95c607ad4fa2c8550719bf6ba59",
            "data/Emotion Regulation.jsonl": "0139629babbbf8f1b5d32c52047ab2574381a4d3",
            "data/False Belief Task.jsonl": "6c0a9a4cdcec957fcddde1636deb1f56878009e0",
            "data/Faux-pas Recognition Test.jsonl": "212da652b076058f22d65dadf6114605ffb95493",
            "data/Hidden Emotions.jsonl": "488cd591133cf33553afac781b3c63515f74e4f8",
            "data/Hinting Task Test.jsonl": "de497bc0a13521ba484a5baa438f211085c7fe68",
            "data/Knowledge-Attention Links.jsonl": "b0945bca6fe2c73056a9fffc172161b471580c33",
            "data/Knowledge-Pretend Play Links.jsonl": "f7d5cb0e85298203620fffff154b254de22c964e",
            "data/Moral Emotions.jsonl": "c6cfc7d6e6d3fb30082c254acfd556d7167a92a8",
            "data/Multiple Desires.jsonl": "2d1decf8f58f58d103191333198a0b979502c86c",
            "data/Percepts-Knowledge Links.jsonl": "078ba7c01b668dc602822b3a04c9c056172d9bc8",
            "data/Persuasion Story Task.jsonl": "76b45fa6abf63badc7ebbc5f2eafe4fd9c4bcb09",
            "data/Prediction of Actions.jsonl": "6f38e635e471b306d7cdd937e94ed583d3ed9120",
            "data/Scalar Implicature Test.jsonl": "34bcc0bc6fd6c02c8044ef9ccad1bebea9ab37a7",
            "data/Strange Story Task.jsonl": "af444fede1f453e09aea1e16979ec9db8667c92a",
            "data/Unexpected Outcome Test.jsonl": "ee4435624c2383e58d4c2f951166d0235f1b8a0f",
        },
        licence="mit",
        terms="MIT. Its authors ask that it be used for evaluation only, never for training.",
        citation="Chen et al. (2024). ToMBench: Benchmarking Theory of Mind in Large Language "
        "Models. ACL.",
        used_by="infer eval tombench {} --model MODEL",
    ),
}
"""The public corpora, by the name that `annotate fetch` takes."""
