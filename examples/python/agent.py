"""An agent's loop over tare's gateway: a role, preselection, search, a flow and turn records.

Run `python agent.py turns.jsonl tare`. The model is a script: put your own in `ask_model`.
"""

import asyncio
import json
import os
import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult, RequestParamsMeta, TextContent, Tool

Json = dict[str, Any]


@dataclass
class Reply:
    usage: Json
    tool: str | None
    arguments: Json


REFUND = {"name": "shop.refund", "arguments": {"order": "A17", "amount": 40}}
SCRIPT: list[tuple[str | None, Json]] = [
    ("search_tools", {"query": "look up an order"}),
    ("call_tool", REFUND),  # Too early, so it is refused.
    ("call_tool", {"name": "shop.get_order", "arguments": {"order": "A17"}}),
    ("call_tool", REFUND),
    (None, {}),
]


def ask_model(messages: list[Json], tools: list[Tool]) -> Reply:
    size = len(json.dumps(messages)) + sum(len(tool.model_dump_json()) for tool in tools)
    return Reply({"prompt_tokens": size // 4, "completion_tokens": 30}, *SCRIPT.pop(0))


def text_of(result: CallToolResult) -> str:
    return "\n".join(block.text for block in result.content if isinstance(block, TextContent))


async def current_step(tare: Client, run: str | None) -> Json:
    """Begins a run, or says where one stands: `run`, `status`, `step`, `skeleton`, `text`."""
    result = await tare.call_tool("start_flow", {"name": "refund", "run": run})
    if result.is_error or result.meta is None:
        raise RuntimeError(text_of(result))
    step: Json = result.meta["tare/step"]
    return step


def replay(messages: list[Json], step: Json) -> None:
    """Adds what the history lacks, and leaves earlier messages as they are, for the cache."""
    for text in (step["skeleton"], step.get("text", "")):
        if not any(text in message["content"] for message in messages):
            messages.append({"role": "user", "content": text})


def verify(messages: list[Json], step: Json) -> None:
    for text in (step["skeleton"], step.get("text", "")):
        if not any(text in message["content"] for message in messages):
            raise RuntimeError(f"the request has lost the step {step['step']}")


def record_turn(file: Path, session: str, reply: Reply) -> None:
    calls = [reply.arguments.get("name", reply.tool)] if reply.tool else []
    turn = {"ts": datetime.now(UTC).isoformat(), "session": session, "model": "gpt-5"}
    with file.open("a", encoding="utf-8") as turns:
        turns.write(json.dumps({**turn, "usage": reply.usage, "calls": calls}) + "\n")


async def main(turns: Path, command: list[str]) -> None:
    config = str(Path(__file__).with_name("tare.yaml"))
    gateway = StdioServerParameters(
        command=command[0],
        args=[*command[1:], "serve", "--config", config, "--role", "clerk"],
        env={**os.environ, "PYTHON": sys.executable},
    )
    async with Client(gateway) as tare:
        prompt = "Refund order A17."
        meta = cast(RequestParamsMeta, {"tare/prompt": prompt})  # Its type names only MCP's keys.
        tools = (await tare.list_tools(meta=meta, cache_mode="bypass")).tools
        print("Listed:", *(tool.name for tool in tools))
        run = (await current_step(tare, None))["run"]
        messages: list[Json] = [{"role": "user", "content": prompt}]
        while True:
            del messages[1:-2]  # Stands for your own compaction.
            step = await current_step(tare, run)
            replay(messages, step)
            verify(messages, step)
            reply = ask_model(messages, tools)
            record_turn(turns, run, reply)
            if reply.tool is None:
                print(f"The run is {step['status']}.")
                return
            of_run = {"run": run} if reply.tool == "call_tool" else {}
            result = await tare.call_tool(reply.tool, {**reply.arguments, **of_run})
            print(f"[{step['step']}] {text_of(result).splitlines()[0]}")
            messages.append({"role": "user", "content": text_of(result)})


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), sys.argv[2:]))
