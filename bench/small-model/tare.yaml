servers:
  files:
    command: node
    args: [../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js, "${TARE_CWD}"]
  memory:
    command: node
    args: [../../node_modules/@modelcontextprotocol/server-memory/dist/index.js]
    env: { MEMORY_FILE_PATH: "${TARE_CWD}/memory.jsonl" }
  demo:
    command: node
    args: [../../node_modules/@modelcontextprotocol/server-everything/dist/index.js]

resultBudget: "off"

roles:
  all: { expose: static, tools: ["*", "!demo.get-env", "!demo.gzip-*"] }
  role:
    expose: static
    tools:
      [
        files.read_text_file,
        files.write_file,
        files.list_directory,
        files.create_directory,
        files.move_file,
        files.get_file_info,
        memory.search_nodes,
        memory.read_graph,
        demo.get-sum,
        demo.echo,
      ]
  search: { expose: search, onDemand: ["*", "!demo.get-env", "!demo.gzip-*"] }
  preselect: { expose: search, preselect: 8, onDemand: ["*", "!demo.get-env", "!demo.gzip-*"] }
