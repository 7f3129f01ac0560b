"""One fresh `codex exec` per call, with everything turned off that could add to the prompt or the bill."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from judgetrial.common.errors import UserError
from judgetrial.common.hashing import encode
from judgetrial.providers.json_values import dig, loads
from judgetrial.providers.keys import Access, hide
from judgetrial.providers.transports import TIMED_OUT, RawReply, Transport
from judgetrial.providers.transports.deadline import within

TESTED = "0.177.4"
KEY_VARIABLE = "JUDGETRIAL_CODEX_KEY"
# Strict, so that a release which no longer knows one of the settings stops instead of ignoring it.
FLAGS = (
    "--json", "--strict-config", "--ignore-user-config", "--ignore-rules", "--ephemeral",
    "--skip-git-repo-check", "--sandbox=read-only",
)  # fmt: skip
FEATURES_OFF = (
    "unbounded_connection_retries", "shell_tool", "unified_exec", "shell_snapshot", "view_image",
    "image_generation", "multi_agent", "goals", "hooks", "memories", "plugins", "apps", "browser_use",
    "computer_use", "sleep_tool", "tool_suggest", "code_mode_host", "workspace_dependencies",
    "daemon_auto_start", "fast_mode", "api_key_model_discovery", "enable_request_compression",
)  # fmt: skip
SETTINGS = {
    "model_provider": "judgetrial",
    "approval_policy": "never",
    "web_search": "disabled",
    "project_doc_max_bytes": 0,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "model_reasoning_summary": "none",
    "check_for_update_on_startup": False,
    "history.persistence": "none",
    "analytics.enabled": False,
    "feedback.enabled": False,
    "otel.metrics_exporter": "none",
    "agents.enabled": False,
    "skills.include_instructions": False,
    "skills.bundled.enabled": False,
    "tools.experimental_request_user_input.enabled": False,
    "features": dict.fromkeys(FEATURES_OFF, False),
}
# The last tools have no switch: they come with a model's entry in the CLI's catalogue.
NO_TOOLS: dict[str, Any] = {
    "tool_mode": None,
    "apply_patch_tool_type": None,
    "multi_agent_version": None,
    "supports_search_tool": False,
    "experimental_supported_tools": [],
}
# A group of its own, so that Ctrl-C at the terminal does not cut off a call that is being paid for.
if sys.platform == "win32":
    OWN_PROCESS_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    OWN_PROCESS_GROUP: dict[str, Any] = {"start_new_session": True}


class CodexCli(Transport):
    """Makes each call by running the Codex CLI.

    Creating it checks the program and, without `access`, its sign-in. That calls no model.
    """

    def __init__(self, name: str, command: str, timeout: float, access: Access | None) -> None:
        self.name, self.timeout, self.program = name, timeout, _find_program(name, command)
        # Variables such as CODEX_API_KEY would change who pays, unseen.
        self.env = {
            variable: value
            for variable, value in os.environ.items()
            if variable == "CODEX_CA_CERTIFICATE" or not variable.startswith(("CODEX_", "OPENAI_", "OTEL_"))
        }
        self.catalogue = self._catalogue()
        provider: dict[str, Any] = {"name": "judgetrial", "request_max_retries": 0, "stream_max_retries": 0}
        provider["stream_idle_timeout_ms"] = round(2000 * min(timeout, 1e6))
        self.settings: dict[str, Any] = SETTINGS | {"model_providers.judgetrial": provider}
        self.key = self.home = None
        if access:
            self.key = self.env[KEY_VARIABLE] = access.key or ""
            provider |= {"base_url": access.url.removesuffix("/responses"), "env_key": KEY_VARIABLE}
        else:
            # The CLI reads and refreshes its own sign-in where it lies. A copy would go stale.
            self.home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex").absolute()
            provider["requires_openai_auth"] = True
            self._check_sign_in(self.home)
        # `$name` in a case's text would pull in the user's skill of that name.
        folders = [Path.home() / ".agents", *filter(None, [self.home])]
        skills = [
            Path(folder, "SKILL.md")
            for top in folders
            for folder, _, files in os.walk(top / "skills", followlinks=True)
            if "SKILL.md" in files
        ]
        self.settings["skills.config"] = [{"path": str(path), "enabled": False} for path in skills]

    def _run_cli(self, home: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        """Run a command of the CLI that calls no model, with `home` as its CODEX_HOME."""
        try:
            return subprocess.run(
                [self.program, *arguments],
                env=self.env | {"CODEX_HOME": str(home)},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=60,
                **OWN_PROCESS_GROUP,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise UserError(f"judges.{self.name}: {self.program} does not run: {error}") from None

    def _catalogue(self) -> bytes:
        """The CLI's list of models as JSON, with every model's tools removed."""
        with TemporaryDirectory() as home:
            models = dig(loads(self._run_cli(Path(home), "debug", "models", "--bundled").stdout), "models")
        if not isinstance(models, list):
            raise UserError(
                f"judges.{self.name}: {self.program} does not list its models as Codex {TESTED} does. "
                f"Run: npm install -g @openai/codex@{TESTED}"
            )
        return encode({"models": [model | NO_TOOLS for model in models]})

    def _check_sign_in(self, home: Path) -> None:
        """Refuse a CODEX_HOME that is not signed in, or whose files would add to the prompt."""
        for file in (home / "AGENTS.override.md", home / "AGENTS.md"):
            if file.is_file() and file.stat().st_size:
                raise UserError(
                    f"judges.{self.name}: Codex would add {file} to every prompt, and has no switch against it. "
                    "Set CODEX_HOME to a new, empty folder, run `codex login`, and run again."
                )
        store = {"cli_auth_credentials_store": "file" if (home / "auth.json").exists() else "keyring"}
        self.settings |= store
        if self._run_cli(home, "login", "status", *_options(store)).returncode:
            raise UserError(
                f"judges.{self.name}: Codex is not signed in. Run `codex login`, or give `key_env` to use a key."
            )

    def _command(self, request: dict[str, Any], scratch: Path) -> list[str]:
        """Write one call's files into `scratch`, and return its command line. The case's text is in no file."""
        (scratch / "empty").mkdir(mode=0o500)
        (scratch / "home").mkdir()
        (scratch / "models.json").write_bytes(self.catalogue)
        (scratch / "instructions.md").write_bytes(request["instructions"].encode())
        settings = self.settings | {
            "model": request["model"],
            "model_catalog_json": str(scratch / "models.json"),
            "model_instructions_file": str(scratch / "instructions.md"),
            "sqlite_home": str(scratch / "home"),
            "log_dir": str(scratch / "home"),
        }
        if "effort" in request:
            settings["model_reasoning_effort"] = request["effort"]
        flags = [*FLAGS]
        if "schema" in request:
            (scratch / "schema.json").write_bytes(encode(request["schema"]))
            flags.append(f"--output-schema={scratch / 'schema.json'}")
        return [self.program, "exec", *flags, *_options(settings), "-"]

    async def send(self, request: bytes) -> RawReply:
        """Run one turn. The status is 200 with the printed events, or 400 with stderr if the turn never began."""
        fields = json.loads(request)
        with TemporaryDirectory(prefix="judgetrial-", ignore_cleanup_errors=True) as folder:
            scratch = Path(folder)
            try:
                process = await asyncio.create_subprocess_exec(
                    *self._command(fields, scratch),
                    cwd=scratch / "empty",
                    env=self.env | {"CODEX_HOME": str(self.home or scratch / "home")},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    **OWN_PROCESS_GROUP,
                )
            except OSError as error:
                return RawReply(error=type(error).__name__, sent=False)
            finished = asyncio.create_task(process.communicate(fields["prompt"].encode()))
            with suppress(TimeoutError):
                await within(self.timeout, asyncio.shield(finished))
            on_time = finished.done()
            if not on_time:
                _kill(process)
            printed, stderr = await finished
        # A CLI that hangs on its way out has still answered.
        if not on_time and b'"turn.completed"' not in printed:
            return RawReply(error=TIMED_OUT, body=hide(self.key, _events(printed)))
        if b'"turn.started"' in printed:
            return RawReply(200, hide(self.key, _events(printed)))
        return RawReply(400, hide(self.key, _error_message(stderr)))


def _find_program(name: str, command: str) -> str:
    """The absolute path of the CLI."""
    program = shutil.which(command)
    if program is None:
        raise UserError(
            f"judges.{name} needs the Codex CLI, and {command!r} is not on PATH. "
            f"Run `npm install -g @openai/codex@{TESTED}`, or give its path as `command`."
        )
    if program.lower().endswith((".cmd", ".bat")):
        raise UserError(f"judges.{name}: {program} needs a shell. Give the path of codex.exe as `command`.")
    return str(Path(program).absolute())


def _toml(value: object) -> str:
    """A value as inline TOML, which `--config` takes."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}={_toml(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)


def _options(settings: dict[str, Any]) -> list[str]:
    return [f"--config={key}={_toml(value)}" for key, value in settings.items()]


def _kill(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            process.kill()
        else:
            # npm's launcher may have the real program as its child.
            os.killpg(process.pid, signal.SIGKILL)


def _events(printed: bytes) -> bytes:
    """The printed events that may be stored. Reasoning and tool items can quote the case, so only their type is."""
    kept = []
    for line in printed.split(b"\n")[:-1]:
        event = loads(line)
        kind = dig(event, "item", "type")
        if kind not in (None, "agent_message", "error"):
            line = encode({"type": event.get("type"), "item": {"type": kind}})
        kept.append(line + b"\n")
    return b"".join(kept)


def _error_message(stderr: bytes) -> bytes:
    """The start of the CLI's stderr, without its warnings."""
    return b"\n".join(line for line in stderr.splitlines() if not line.startswith(b"WARNING"))[:4096]
