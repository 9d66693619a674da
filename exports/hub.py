"""Uploading an export to the Hugging Face Hub."""

from pathlib import Path

from huggingface_hub import HfApi

from exports.folder import MANIFEST
from schemas.errors import InputError


def upload(folder: Path, repository: str, *, public: bool) -> str:
    """Replace the repository's data with the folder's in one commit, and give its address."""
    api, kind = HfApi(), "dataset"
    kept = f"The export in {folder} is whole."
    try:
        url = api.create_repo(repository, repo_type=kind, private=not public, exist_ok=True)
        if not public and not api.repo_info(url.repo_id, repo_type=kind).private:
            raise InputError(f"{url.repo_id} is public. Add --public to upload to it. {kept}")
        files = api.list_repo_files(url.repo_id, repo_type=kind)
        if set(files) - {".gitattributes", "README.md"} and MANIFEST not in files:
            raise InputError(
                f"{url.repo_id} holds files that are not tomkit's. Name another. {kept}"
            )
        api.upload_folder(
            repo_id=url.repo_id,
            repo_type=kind,
            folder_path=folder,
            delete_patterns="*/*.parquet",  # Splits that have gone since the last upload.
            commit_message="Upload the dataset from tomkit",
        )
    except InputError:
        raise
    except Exception as error:  # noqa: BLE001  The client's errors have no common base.
        cause = " ".join(str(error).split())[:300]
        raise InputError(
            f"The upload to {repository} failed: {cause} Check the name, and sign in with "
            f"`hf auth login` or HF_TOKEN. {kept}"
        ) from None
    return str(url)
