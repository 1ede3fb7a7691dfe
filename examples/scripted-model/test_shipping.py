# pytest examples/scripted-model, with taps and the agents that AGENTS names on your PATH
import os
import subprocess
from pathlib import Path

import pytest

SCENARIO = Path(__file__).with_name("scenario.yaml")


@pytest.mark.parametrize("agent", os.environ.get("AGENTS", "gemini").split())
def test_agent_can_use_the_server(agent, tmp_path):
    command = ["taps", "run", SCENARIO, "--agent", agent, "--db", tmp_path / "recording.db"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
