"""The public corpora: where each one lies, who made it and on what terms."""

from collections.abc import Mapping
from dataclasses import dataclass

_RESEARCH_ONLY = "CC BY-NC 4.0: for research only, with credit, and no commercial use."
_UNSTATED = "Its repository states no licence. Ask its authors before you redistribute it."


@dataclass(frozen=True)
class PublicCorpus:
    title: str
    repository: str
    commit: str
    files: Mapping[str, str | None]
    """Path in the repository to git blob id, where that is known."""
    licence: str | None
    """As the Hugging Face Hub spells it."""
    terms: str
    citation: str
    labelled_by: str = ""
    builds_on: str | None = None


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
        builds_on="persuasivetom",
    ),
    "esconv": PublicCorpus(
        title="ESConv",
        repository="thu-coai/Emotional-Support-Conversation",
        commit="f262d062ad74cb39b17ea476facc81568ddcba24",
        files={
            "ESConv.json": "2f7a69eeda505053eac68f9ab26fd728d0f6db31",
            "FailedESConv.json": None,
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
}
