import json
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from judgetrial.inputs.runs.read import read_packets
from judgetrial.settings.checks import Check


@pytest.fixture
def packets(tmp_path):
    """The packets of a folder with these files. A value that is not text is saved as JSON."""

    def read(files, bound=16_000):
        for name, content in files.items():
            file = tmp_path / name
            file.parent.mkdir(exist_ok=True)
            text = content if isinstance(content, str | bytes) else json.dumps(content)
            file.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_packets(tmp_path, "runs", bound=bound, checks={}, cut=True)

    return read


@pytest.fixture
def packet(tmp_path):
    """The packet of one run. A step is (role, text), ("$", command, output) or (tool, args, output)."""

    def read(*steps, bound=16_000, **checks):
        messages = []
        for who, text, *output in steps:
            if not output:
                messages.append({"role": who, "content": text})
                continue
            name, arguments = ("shell", {"command": text}) if who == "$" else (who, text)
            call = {"id": "c", "function": {"name": name, "arguments": json.dumps(arguments)}}
            messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": "c", "content": output[0]})
        (tmp_path / "run").write_text(json.dumps(messages))
        declared = TypeAdapter(dict[str, Check]).validate_python(checks)
        return read_packets(tmp_path / "run", "run.json", bound=bound, checks=declared, cut=True)[0]

    return read


@pytest.fixture(scope="session")
def real_traces():
    folder = Path(__file__).parents[3] / "shared" / "data" / "traces"
    if not folder.is_dir():
        pytest.skip("the real traces are not beside the checkout")
    return folder
