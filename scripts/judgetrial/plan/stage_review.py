"""A stage that waits for someone to read its inputs. The workflow never writes the approval."""

from typing import Annotated

from pydantic import AliasChoices, BaseModel, Field, ValidationError

from judgetrial.common.errors import UserError, refuse
from judgetrial.common.hashing import file_sha256
from judgetrial.common.layout import Layout
from judgetrial.common.yaml_text import read_yaml

Filled = Annotated[str, Field(min_length=1)]


class Review(BaseModel, str_strip_whitespace=True, defer_build=True):
    """The form in which someone states that they have read a stage's inputs and found them complete."""

    manifest_hash: Filled
    all_selected_text_complete: bool
    reviewer: Filled
    date: Filled = Field(validation_alias=AliasChoices("date", "reviewed_at"))
    scope: Filled
    caveats: str | list[str] | None


def read_review(layout: Layout, stage: str, file: str, manifest_hash: str) -> tuple[Review, str]:
    """Read the review that opens a stage, and return it with its file's SHA-256.

    Raises a UserError if it is missing, incomplete or for another manifest.
    """
    path = layout.local(file)
    shown, inputs_page = (
        layout.shown(path),
        layout.shown(layout.results / "review" / f"stage-{stage}-inputs.md"),
    )
    if not path.is_file():
        raise UserError(
            f"Stage {stage} waits for the review {shown}.\nRead {inputs_page}, which says what to write."
        )
    try:
        review = Review.model_validate(read_yaml(path, shown).value)
        problems = []
    except ValidationError as error:
        problems = [f"{e['loc'][0] if e['loc'] else 'the file'}: {e['msg'].lower()}" for e in error.errors()]
    else:
        if review.manifest_hash.lower() != manifest_hash:
            problems.append(f"it is for another manifest; this one's hash is {manifest_hash}")
        if not review.all_selected_text_complete:
            problems.append("all_selected_text_complete is not true")
    refuse(
        f"{shown} does not open stage {stage}:", problems, f"Read {inputs_page}, then write the review again."
    )
    return review, file_sha256(path)
