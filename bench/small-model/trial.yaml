# llama-server -m SmolLM2-1.7B-Instruct.Q4_0.gguf --port 8791 -c 8192 -np 1, then: tare trial bench/small-model/trial.yaml
runs: 1
timeout: 20m
prices: { smollm2: { input: 0, output: 0 } }
arms:
  all: { command: [node, agent.js, all] }
  role: { command: [node, agent.js, role] }
  search: { command: [node, agent.js, search] }
  preselect: { command: [node, agent.js, preselect] }
tasks:
  read-stock: { prompt: Read the file stock.txt., dir: shop, expect: 731 jars }
  jars: { prompt: "How many jars does stock.txt list?", dir: shop, expect: 731 jars }
  read-hours: { prompt: Show me the text of notes/hours.txt., dir: shop, expect: "9:40" }
  opening: { prompt: "When do we open? It is written in notes/hours.txt.", dir: shop, expect: "9:40" }
  list-notes: { prompt: List the folder notes., dir: shop, expect: hours\.txt }
  list-here: { prompt: "Which files are in the current directory?", dir: shop, expect: stock\.txt }
  size: { prompt: "How large is stock.txt, and when was it modified?", dir: shop, expect: "size: 16" }
  write: { prompt: Write the word quince to a new file order.txt., dir: shop, check: [grep, -q, quince, order.txt] }
  save: { prompt: Save the text 'closed on Monday' as sign.txt., dir: shop, check: [grep, -q, Monday, sign.txt] }
  folder: { prompt: Create a directory named invoices., dir: shop, check: [test, -d, invoices] }
  subfolder: { prompt: I need a new folder notes/old., dir: shop, check: [test, -d, notes/old] }
  rename: { prompt: Rename stock.txt to jars.txt., dir: shop, check: [test, -f, jars.txt] }
  move: { prompt: Move notes/hours.txt to hours.txt., dir: shop, check: [test, -f, hours.txt] }
  recall: { prompt: Search the knowledge graph for Orchard., dir: shop, expect: Thursdays }
  lids: { prompt: "Look in your memory: who makes the lids?", dir: shop, expect: Glassworks }
  graph: { prompt: Show the whole knowledge graph., dir: shop, expect: Orchard(.|\n)*Glassworks }
  sum: { prompt: Use a tool to add 4127 and 3859., dir: shop, expect: "7986" }
  total: { prompt: "What is the sum of 812 and 97?", dir: shop, expect: "909" }
  echo: { prompt: Echo the message damson., dir: shop, expect: "Echo: damson" }
  repeat: { prompt: Send 'ready' to the echo tool., dir: shop, expect: "Echo: ready" }
  # These twenty were written later, before any run of them and before any run of the arm `preselect`.
  new-contents: { prompt: "What does notes/hours.txt say?", dir: shop, expect: "9:40" }
  new-plums: { prompt: Open stock.txt and tell me how many plums we have., dir: shop, expect: 731 jars }
  new-print: { prompt: Print the contents of the file stock.txt., dir: shop, expect: 731 jars }
  new-inside: { prompt: "What is inside the notes directory?", dir: shop, expect: hours\.txt }
  new-entries: { prompt: List the files in the directory notes., dir: shop, expect: hours\.txt }
  new-metadata: { prompt: Get the metadata of the file notes/hours.txt., dir: shop, expect: "size: 17" }
  new-permissions: { prompt: "What are the permissions of stock.txt?", dir: shop, expect: "permissions: " }
  new-todo: { prompt: Create a file todo.txt that says 'buy sugar'., dir: shop, check: [grep, -q, sugar, todo.txt] }
  new-price:
    { prompt: Put the text '4 euros' in notes/price.txt., dir: shop, check: [grep, -q, euros, notes/price.txt] }
  new-receipts: { prompt: Make a folder called receipts., dir: shop, check: [test, -d, receipts] }
  new-archive: { prompt: Set up the directory archive/2026., dir: shop, check: [test, -d, archive/2026] }
  new-name:
    { prompt: Change the name of notes/hours.txt to notes/times.txt., dir: shop, check: [test, -f, notes/times.txt] }
  new-relocate: { prompt: Move the file stock.txt to notes/stock.txt., dir: shop, check: [test, -f, notes/stock.txt] }
  new-glassworks: { prompt: Find the node Glassworks in the knowledge graph., dir: shop, expect: blue lids }
  new-suppliers: { prompt: Search your memory for supplier., dir: shop, expect: Orchard(.|\n)*Glassworks }
  new-everything:
    { prompt: Read out everything that you have stored in memory., dir: shop, expect: Orchard(.|\n)*Glassworks }
  new-plus: { prompt: Work out 5316 plus 2278 with a tool., dir: shop, expect: "7594" }
  new-numbers: { prompt: Add the numbers 64 and 389., dir: shop, expect: "453" }
  new-back: { prompt: Echo back the word medlar., dir: shop, expect: "Echo: medlar" }
  new-test: { prompt: Test the echo function with the text 'good morning'., dir: shop, expect: "Echo: good morning" }
