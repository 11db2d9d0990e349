"""Pydantic AI over tare's gateway, with a role and a flow.

Run `python pydantic_agent.py tare`. The model is a script: name your own in `Agent`.
"""

import asyncio
import os
import re
import sys
from pathlib import Path

from fastmcp.client.transports import StdioTransport
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
from pydantic_ai.models.function import AgentInfo, FunctionModel


def scripted(messages: list[ModelMessage], _info: AgentInfo) -> ModelResponse:
    parts = [part for message in messages for part in message.parts]
    results = [part.model_response_str() for part in parts if isinstance(part, ToolReturnPart)]
    if not results:
        return ModelResponse([ToolCallPart("start_flow", {"name": "refund"})])
    print("Pydantic AI:", " ".join(results[-1].split()))
    run = re.findall(r"\br[0-9a-f]{16}\b", results[0])[0]
    lookup = {"name": "shop.get_order", "arguments": {"order": "A17"}}
    refund = {"name": "shop.refund", "arguments": {"order": "A17", "amount": 40}}
    # The first call forgets its run, and is told so. The next two are early, and are refused.
    calls = [lookup, refund, *({**call, "run": run} for call in (refund, lookup, refund))]
    if len(results) > len(calls):
        return ModelResponse([TextPart("Refunded.")])
    return ModelResponse([ToolCallPart("call_tool", calls[len(results) - 1])])


async def main(command: list[str]) -> None:
    config = str(Path(__file__).with_name("tare.yaml"))
    arguments = [*command[1:], "serve", "--config", config, "--role", "clerk"]
    env = {**os.environ, "PYTHON": sys.executable}
    transport = StdioTransport(command[0], arguments, env, keep_alive=False)
    # The model reads each refusal. With "retry", the second in a row would end the run.
    tare = MCPToolset(transport, tool_error_behavior="failed")
    agent = Agent(FunctionModel(scripted), toolsets=[tare])
    print((await agent.run("Refund order A17.")).output)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
