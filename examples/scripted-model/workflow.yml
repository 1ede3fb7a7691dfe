# Copy this to .github/workflows/agents.yml in a project that depends on agent-taps. It needs no secret.
name: Agents
on: [push, pull_request]

jobs:
  scenario:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - agent: claude
            package: "@agentclientprotocol/claude-agent-acp@0.101.0"
          - agent: codex
            package: "@agentclientprotocol/codex-acp@2.13.0"
          - agent: gemini
            package: "@google/gemini-cli@0.72.0"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - run: npm ci
      - run: npm install -g ${{ matrix.package }}
      - run: npx --no taps run scenario.yaml --agent ${{ matrix.agent }} --db run.db
      - if: failure()
        run: npx --no taps export run.html --db run.db
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.agent }}
          path: run.html
