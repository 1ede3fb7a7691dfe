# taps run scenario.yaml --agent gemini
agents:
  claude:
  codex:
  gemini:
  opencode:
  qwen:
  goose:
  kimi:
mcpServers: { shipping: { command: node, args: [server.mjs] } }
prompts: [Quote 2 kg]
model:
  - { call: shipping_quote, arguments: { weight_kg: 2, zone: local } }
  - { write: quote.txt, content: 9.00 USD }
  - shell: cat quote.txt
  - say: It costs 9.00 USD.
expect:
  - { tool: shipping_quote, text: 9.00 USD, toldInclude: "9.00", count: 1 }
checks: true
