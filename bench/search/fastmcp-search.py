"""The five best tools of FastMCP's BM25 search for each query, as JSON. Usage: TOOLS.json QUERIES.jsonl"""
import asyncio
import json
import sys

from fastmcp import Client, FastMCP
from fastmcp.server.transforms.search import BM25SearchTransform
from fastmcp.tools import Tool

gateway = FastMCP("bench")
ids = {}
with open(sys.argv[1]) as file:
    for tool in json.load(file):
        name = f"{tool['server']}_{tool['name']}"
        ids[name] = f"{tool['server']}/{tool['name']}"
        gateway.add_tool(Tool(name=name, description=tool.get("description"), parameters=tool["inputSchema"]))
gateway.add_transform(BM25SearchTransform(max_results=5))


async def main():
    found = []
    async with Client(gateway) as client:
        with open(sys.argv[2]) as file:
            for line in file:
                answer = await client.call_tool("search_tools", {"query": json.loads(line)["query"]})
                found.append([ids[tool["name"]] for block in answer.content for tool in json.loads(block.text)])
    print(json.dumps(found))


asyncio.run(main())
