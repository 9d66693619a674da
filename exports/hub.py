"""Uploading an export to the Hugging Face Hub."""

from huggingface_hub import HfApi

from exports.folder import MANIFEST
from exports.result import ExportResult
from schemas.errors import InputError


def upload(result: ExportResult, repository: str, *, public: bool) -> None:
    """Upload an export to a Hub repository in one commit, and put its address in `result.url`.

    A private repository is never made public, since that would publish its earlier commits too.
    """
    api, kind, folder = HfApi(), "dataset", result.path
    kept = f"The export in {folder} is whole."
    try:
        url = api.create_repo(repository, repo_type=kind, private=not public, exist_ok=True)
        private = api.repo_info(url.repo_id, repo_type=kind).private
        if not public and not private:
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
            delete_patterns=["*/*.parquet", "record/*", "schemes/*"],  # What has gone since.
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
    result.url = str(url)
    if public and private:
        result.notes.append(
            f"{url.repo_id} was private, and still is. Make it public in its settings on the Hub, "
            "once you have checked that its earlier commits may be seen too."
        )
