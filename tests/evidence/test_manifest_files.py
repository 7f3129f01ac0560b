"""A manifest is hashed, written and read in pieces, and is still the one JSON document."""

import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judgetrial.common.layout import Layout
from judgetrial.common.records import CaseRecord, Evaluation, Manifest
from judgetrial.evidence import manifests

TEXT = st.text('a\n\0,]"한', max_size=3)
CASES = st.builds(
    CaseRecord, id=TEXT, task=TEXT, hash=TEXT, family=TEXT, gold=st.dictionaries(TEXT, TEXT, max_size=2)
)
EVALUATIONS = st.builds(Evaluation, id=TEXT, judge=TEXT, case=TEXT, stage=TEXT, request=TEXT)


@given(st.lists(CASES, max_size=7), st.lists(EVALUATIONS, max_size=7), TEXT)
def test_a_manifest_in_pieces_has_the_hash_of_its_whole_json(tmp_path_factory, cases, evaluations, note):
    path = tmp_path_factory.getbasetemp() / "manifest.json"
    manifest = Manifest(1, {"note": note}, [], {}, {}, cases, evaluations)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(manifests, "CHUNK_RECORDS", 3)
        manifests.write_manifest(path, manifest)
        assert manifests.read_manifest(path, Layout("s", path.parent)) == manifest
    whole = json.loads(path.read_bytes())
    stated = whole.pop("sha256")
    compact = json.dumps(whole, separators=(",", ":"), ensure_ascii=False)
    assert stated == hashlib.sha256(compact.encode()).hexdigest()
