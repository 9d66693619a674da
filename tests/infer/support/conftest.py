"""A scripted server that plays every part, and a tiny random model."""

import json

import pytest

from infer import ModelAccess
from tests.infer.support.parts import SMOL, play, support_rows


@pytest.fixture
def access(server, tmp_path):
    server.script = play
    return ModelAccess(tmp_path / "runs", server.url)


@pytest.fixture(scope="session")
def tokenizer():
    return pytest.importorskip("transformers").AutoTokenizer.from_pretrained(SMOL)


@pytest.fixture(scope="session")
def small_tokenizer(tokenizer):
    """SmolLM2's chat template on 600 tokens, which keeps a tiny model's passes tiny."""
    texts = [json.dumps(support_rows()), json.dumps(dict.fromkeys(range(4), 0))]
    return tokenizer.train_new_from_iterator(texts, 600, show_progress=False)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory, small_tokenizer):
    """A randomly initialised Llama, as `hf:FOLDER`."""
    import transformers

    folder = tmp_path_factory.mktemp("tiny")
    transformers.set_seed(0)
    config = transformers.LlamaConfig(
        vocab_size=len(small_tokenizer),
        hidden_size=16,
        intermediate_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        initializer_range=0.3,
        eos_token_id=small_tokenizer.eos_token_id,
    )
    transformers.LlamaForCausalLM(config).save_pretrained(folder)
    small_tokenizer.save_pretrained(folder)
    return f"hf:{folder}"
