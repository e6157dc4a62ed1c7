"""The real CLIs: where npm puts each, and the settings that make it talk to the scripted model alone."""

import json

import tomlkit

from tests.real_agents.dialects import Call

API_KEY = "sk-scripted-4f1c9a7e2b6d8035c1e7a9b3"


class Cli:
    """The flags in `permissive` let it run a shell command unasked, and `model_flags` pick `other_model`."""

    other_model = "second-model"
    permissive = ()
    model_menu_words = "Select"

    def __init__(self):
        self.name = type(self).__name__.lower()
        self.kind = self.name.removesuffix("2")

    @property
    def program_pattern(self):
        return f".bin/{self.name}"

    @property
    def model_flags(self):
        return ("--model", self.other_model)

    def shell(self, command):
        return Call(self.shell_tool, {"command": command, "description": "Run a command"})


class Claude(Cli):
    program_pattern = "@anthropic-ai/claude-code-*/claude"
    headless = ("-p", "--output-format", "stream-json", "--verbose")
    permissive = ("--allowedTools=Bash",)
    shell_tool = "Bash"

    def configure(self, machine, url):
        machine.env |= {
            "ANTHROPIC_API_KEY": API_KEY,
            "ANTHROPIC_BASE_URL": url,
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        first_run_answers = {
            "hasCompletedOnboarding": True,
            "hasSeenAutoDefaultNudge": True,
            "customApiKeyResponses": {"approved": [API_KEY[-20:]]},
            "projects": {str(machine.folder): {"hasTrustDialogAccepted": True}},
        }
        _write_json(machine, ".claude.json", first_run_answers)
        _write_json(machine, ".claude/settings.json", {"permissions": {"defaultMode": "default"}})


class Codex(Cli):
    headless = ("exec", "--json")
    permissive = ("--sandbox", "danger-full-access")
    _ONLINE_FEATURES = (
        "api_key_model_discovery",
        "apps",
        "daemon_updates",
        "plugins",
        "remote_plugin",
    )

    def shell(self, command):
        return Call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 30_000})

    def configure(self, machine, url):
        provider = {"name": "scripted", "base_url": f"{url}/v1", "wire_api": "responses"}
        config = {
            "model": "first-model",
            "model_provider": "scripted",
            "chatgpt_base_url": url,
            "check_for_update_on_startup": False,
            "model_providers": {"scripted": provider | {"request_max_retries": 0, "stream_max_retries": 0}},
            "projects": {str(machine.folder): {"trust_level": "trusted"}},
            # A snapshot of the shell would run the machine's own profile.
            "features": dict.fromkeys((*self._ONLINE_FEATURES, "shell_snapshot"), False),
            "analytics": {"enabled": False},
            "feedback": {"enabled": False},
        }
        machine.write(".codex/config.toml", tomlkit.dumps(config))
        machine.run("git", "init", "--quiet")  # Codex refuses to work outside a repository.


class OpenCode(Cli):
    program_pattern = "opencode-*/bin/opencode"
    headless = ("run", "--format", "json")
    model_flags = ("--model", f"scripted/{Cli.other_model}")
    shell_tool = "bash"

    def configure(self, machine, url):
        for download in ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"):
            machine.env[f"OPENCODE_DISABLE_{download}"] = "1"
        machine.env |= {"OPENCODE_PURE": "1", "npm_config_offline": "true", "npm_config_registry": url}
        roomy = {"limit": {"context": 2_000_000, "output": 8000}}
        provider = {
            "npm": "@ai-sdk/anthropic",
            "options": {"apiKey": API_KEY, "baseURL": f"{url}/v1"},
            "models": {"first-model": roomy, self.other_model: roomy},
        }
        config = {"provider": {"scripted": provider}, "enabled_providers": ["scripted"], "share": "disabled"}
        _write_json(machine, ".config/opencode/opencode.json", config | {"model": "scripted/first-model"})


class OpenCode2(OpenCode):
    """It is installed in a folder of its own, and reads version 1's settings."""

    program_pattern = "../opencode2/node_modules/@opencode/cli-*/bin/opencode"
    headless = (*OpenCode.headless, "--standalone")
    shell_tool = "shell"


class Gemini(Cli):
    headless = ("--output-format", "stream-json")
    permissive = ("--approval-mode", "yolo")
    shell_tool = "run_shell_command"

    def configure(self, machine, url):
        machine.env |= {"GEMINI_API_KEY": API_KEY, "GOOGLE_GEMINI_BASE_URL": url}
        _write_json(machine, ".gemini/settings.json", self._settings("gemini-api-key"))
        _write_json(machine, ".gemini/trustedFolders.json", {str(machine.folder): "TRUST_FOLDER"})

    def _settings(self, authentication):
        return {
            "security": {"auth": {"selectedType": authentication}},
            "model": {"name": "first-model"},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }


class Qwen(Gemini):
    """Qwen Code began as a fork of Gemini CLI, and keeps its flags and settings."""

    def configure(self, machine, url):
        machine.env |= {"ANTHROPIC_API_KEY": API_KEY, "ANTHROPIC_BASE_URL": url}
        settings = self._settings("anthropic")
        settings["model"]["generationConfig"] = {"contextWindowSize": 2_000_000}
        # It would otherwise ask the model, after each turn, what to remember of it.
        settings["memory"] = {"enableManagedAutoMemory": False}
        _write_json(machine, ".qwen/settings.json", settings)


class Pi(Cli):
    headless = ("-p", "--mode", "json")
    model_flags = OpenCode.model_flags
    model_menu_words = "Enter to select"
    shell_tool = "bash"

    def configure(self, machine, url):
        machine.env |= {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1"}
        models = [{"id": name, "contextWindow": 2_000_000} for name in ("first-model", self.other_model)]
        provider = {"api": "anthropic-messages", "apiKey": API_KEY, "baseUrl": url, "models": models}
        _write_json(machine, ".pi/agent/models.json", {"providers": {"scripted": provider}})
        choice = {"defaultProvider": "scripted", "defaultModel": "first-model"}
        _write_json(machine, ".pi/agent/settings.json", choice | {"enableInstallTelemetry": False})


CLIS = {cli.name: cli for cli in (Claude(), Codex(), OpenCode(), OpenCode2(), Gemini(), Pi(), Qwen())}


def install(machine, modules, url):
    """Put the CLIs from npm's folder `modules` on the machine's `PATH`, set up for the model at `url`."""
    programs = machine.home / "bin"
    programs.mkdir(exist_ok=True)
    for node in modules.glob(".bin/node"):
        (programs / "node").symlink_to(node)
    for cli in CLIS.values():
        # The shortest name is the plain build, not one for musl or for an older processor.
        (programs / cli.name).symlink_to(
            min(modules.glob(cli.program_pattern), key=lambda path: len(str(path)))
        )
        cli.configure(machine, url)
    # Where there is no network namespace, this sends any other request to the model, which refuses it.
    machine.env |= {"HTTPS_PROXY": url, "HTTP_PROXY": url, "NO_PROXY": "127.0.0.1,localhost"}
    machine.env |= {"DO_NOT_TRACK": "1", "SHELL": "/bin/bash", "TERM": "xterm-256color"}


def _write_json(machine, name, value):
    machine.write(name, json.dumps(value))
