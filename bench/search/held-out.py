"""Makes two sets for bench/search.js that neither the weights nor the list of synonyms has seen.

Usage: GORILLA METATOOL SEEN OUT. The first two are clones of ShishirPatil/gorilla and HowieHwong/MetaTool, and SEEN is the
set that was sampled from MetaTool before.
"""
import csv
import io
import json
import subprocess
import sys
from pathlib import Path

gorilla, metatool, seen_set, out = sys.argv[1:]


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

tools = json.loads(Path(seen_set, "tools.json").read_text())
ids = {tool["name"]: f"{tool['server']}/{tool['name']}" for tool in tools}
seen = {line["query"].strip() for line in json_lines(Path(seen_set, "queries.jsonl").read_text())}
rows = csv.DictReader(io.StringIO(show(metatool, "dataset/data/all_clean_data.csv")))
labels = {row["Query"].strip(): row["Tool"] for row in rows}
unseen = [{"query": query, "gold": [ids[name]]} for query, name in labels.items() if query not in seen and name in ids]
write_set("metatool-unseen", tools, unseen[::39])
