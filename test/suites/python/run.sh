#!/usr/bin/env bash
# Checks and runs examples/python: the official client before the gateway, and the official server behind it.
set -euo pipefail
cd "$(dirname "$0")/../../.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet --disable-pip-version-check mcp==2.4.1 ruff==0.17.8 mypy==2.5.0 'pydantic-ai-slim[mcp]==2.85.0'
alone() { env -i PATH="$scratch/venv/bin:$PATH" HOME="$scratch" PYTHONDONTWRITEBYTECODE=1 "$@"; }

alone ruff check --no-cache examples/python
alone ruff format --no-cache --check examples/python
alone mypy --strict --cache-dir "$scratch/mypy" examples/python

said=$(alone python examples/python/agent.py "$scratch/turns.jsonl" node "$PWD/dist/tare.js")
said+=$(alone node dist/tare.js usage --turns "$scratch/turns.jsonl" --by tool)
said+=$(alone python examples/python/pydantic_agent.py node "$PWD/dist/tare.js")
echo "$said"
for expected in 'Listed: .* shop__get_order' 'Look up an order' 'verify\] .*belongs to step "pay"' 'pay\] refunded 40 for A17' 'The run is done' '5 turns' \
  'Pydantic AI: .*named no run' 'Pydantic AI: .*error.*belongs to step' 'Pydantic AI: .*refunded 40 for A17'; do
  grep -q "$expected" <<<"$said" || { echo "Missing: $expected"; exit 1; }
done
