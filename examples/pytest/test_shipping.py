# pytest examples/pytest, with taps and mcp-tap on your PATH
import json
import subprocess
from pathlib import Path

import pytest

SERVER = ["node", str(Path(__file__).parents[2] / "dist/demo/server.js")]


class Tap:
    def __init__(self, db):
        self.db = str(db)
        self.command = ["mcp-tap", "--db", self.db, "--", *SERVER]

    def expect(self, *flags):
        """Returns the matching calls. Anything but exit status 0 fails the test, "cannot tell" too."""
        done = subprocess.run(["taps", "expect", "--db", self.db, "--json", *flags], capture_output=True, text=True)
        result = json.loads(done.stdout) if done.stdout else {"message": done.stderr}
        assert done.returncode == 0, result["message"]
        return result["calls"]


@pytest.fixture
def tap(tmp_path):
    """A database for each test, so that tests can run in parallel."""
    return Tap(tmp_path / "recording.db")


def ask_for_quote(command, parcel):
    """Stands for your own MCP client, which starts the tap's command in place of the server's."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if "id" in message:
                server.stdout.readline()

        client = {"name": "checkout", "version": "1.0.0"}
        send(id=1, method="initialize", params={"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client})
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params={"name": "shipping_quote", "arguments": parcel})
        server.communicate()


@pytest.mark.parametrize("zone, amount", [("local", 9), ("regional", 12)])
def test_checkout_asks_for_one_quote(tap, zone, amount):
    parcel = {"weight_kg": 2, "zone": zone}
    ask_for_quote(tap.command, parcel)

    [call] = tap.expect("--tool", "shipping_quote", "--args", json.dumps(parcel), "--status", "success", "--count", "1")
    assert call["result"]["structuredContent"]["amount"] == amount
