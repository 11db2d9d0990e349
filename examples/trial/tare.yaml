servers:
  memory:
    command: node
    args: [../../node_modules/@modelcontextprotocol/server-memory/dist/index.js]
    env: { MEMORY_FILE_PATH: ../../../../examples/trial/suppliers.jsonl } # from the server's own folder
expose: static
