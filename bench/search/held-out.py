"""Makes three sets for bench/search.js that neither the weights nor the list of synonyms has seen.

Usage: GORILLA METATOOL LIVEMCPBENCH SEEN OUT. The first three are clones of ShishirPatil/gorilla, HowieHwong/MetaTool and
icip-cas/LiveMCPBench. SEEN has the folders metatool and livemcpbench, with the sets that were sampled before.
"""
import csv
import io
import json
import re
import subprocess
import sys
from pathlib import Path

gorilla, metatool, livemcpbench, seen_sets, out = sys.argv[1:]


def show(repository, path):
    return subprocess.check_output(["git", "-C", repository, "show", f"HEAD:{path}"]).decode()


def json_lines(text):
    return [json.loads(line) for line in text.splitlines() if line.strip()]


def write_set(name, tools, queries):
    folder = Path(out, name)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "tools.json").write_text(json.dumps(tools))
    (folder / "queries.jsonl").write_text("".join(json.dumps(query) + "\n" for query in queries))


def bfcl(folder=""):
    return json_lines(show(gorilla, f"berkeley-function-call-leaderboard/bfcl_eval/data/{folder}BFCL_v4_live_multiple.json"))


# Each task has a few functions of its own. Here all of them are one catalog, with the first function of each name.
answers = {answer["id"]: answer["ground_truth"] for answer in bfcl("possible_answer/")}
functions, queries = {}, []
for task in bfcl():
    for function in task["function"]:
        tool = {"server": "api", "name": function["name"], "description": function["description"]}
        functions.setdefault(function["name"], {**tool, "inputSchema": {**function["parameters"], "type": "object"}})
    prompts = [message["content"] for message in task["question"][0] if message["role"] == "user"]
    if task["id"] in answers:
        queries.append({"query": prompts[-1], "gold": [f"api/{name}" for call in answers[task["id"]] for name in call]})
write_set("bfcl-live", list(functions.values()), queries[::2])

tools = json.loads(Path(seen_sets, "metatool/tools.json").read_text())
ids = {tool["name"]: f"{tool['server']}/{tool['name']}" for tool in tools}
seen = {line["query"].strip() for line in json_lines(Path(seen_sets, "metatool/queries.jsonl").read_text())}
rows = csv.DictReader(io.StringIO(show(metatool, "dataset/data/all_clean_data.csv")))
labels = {row["Query"].strip(): row["Tool"] for row in rows}
unseen = [{"query": query, "gold": [ids[name]]} for query, name in labels.items() if query not in seen and name in ids]
write_set("metatool-unseen", tools, unseen[::39])

# The tasks that the sample left out, each whole and as the searches of the recorded run. No pair is read or dropped.
tools = json.loads(Path(seen_sets, "livemcpbench/tools.json").read_text())
seen = {line["task"] for line in json_lines(Path(seen_sets, "livemcpbench/queries.jsonl").read_text())}
labels = {}
for task in json.loads(show(livemcpbench, "baseline/output/claude-sonnet-4-20250514_Qwen3-Embedding-0.6B.json")):
    if task["task_id"][:8] in seen:
        continue
    needed = re.findall(r"^\d+\.\s*(.+?)\s*$", task["Annotator Metadata"]["Tools"], re.M)
    labels[task["Question"]] = needed
    results = {message.get("tool_call_id"): message.get("content") for message in task["messages"]}
    for call in (call for message in task["messages"] for call in message.get("tool_calls") or []):
        search = call["function"]["name"] == "route" and re.search(r"tool:(.+)", json.loads(call["function"]["arguments"])["query"])
        if search:
            found = re.findall(r"tool_name: ([^\\]+)", results.get(call["id"], ""))
            labels.setdefault(search[1].strip(), [name for name in needed if name in found])
queries = [
    {"query": query, "gold": [f"{tool['server']}/{tool['name']}" for tool in tools if tool["name"] in names]}
    for query, names in labels.items()
]
write_set("livemcpbench-unseen", tools, [query for query in queries if query["gold"]])
