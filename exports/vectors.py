"""Embedding the summaries and beliefs of an experience base. Only this export needs torch."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from annotate.llm.local.extra import require_infer_extra
from schemas.errors import InputError
from schemas.hashing import digest


def load_embedder(name: str) -> Any:
    require_infer_extra("sentence_transformers")
    from sentence_transformers import SentenceTransformer

    from annotate.llm.local.weights import pick_device

    try:
        return SentenceTransformer(name, device=pick_device()[0])
    except (OSError, ValueError) as error:
        raise InputError(f"The embedding model {name} cannot be loaded: {error}") from None


def write_vectors(folder: Path, split: str, embedder: Any) -> dict[str, str]:
    """Embed each experience's summary and belief, and return the saved files' paths by column."""
    files = {column: f"vectors/{column}.npy" for column in ("summary", "belief")}
    table = pq.read_table(folder / f"{split}.parquet", columns=list(files))
    (folder / "vectors").mkdir()
    for column, file in files.items():
        texts = [text or "" for text in table[column].to_pylist()]
        vectors = embedder.encode(texts, normalize_embeddings=True, show_progress_bar=False)
        np.save(folder / file, np.asarray(vectors, np.float32))
    return files


def public_name(model: str) -> str:
    """Return the name under which an embedding model is recorded in an export.

    A Hub name stays as it is. A local path may name a person, so it becomes its last part and a
    hash.
    """
    return f"{Path(model).name}-{digest(model, 8)}" if Path(model).is_dir() else model
