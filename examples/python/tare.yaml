servers:
  shop: { command: "${PYTHON:-python3}", args: [shop.py] }

roles:
  clerk: { expose: search, preselect: 4, onDemand: [shop.*, "!shop.delete_order"] }

flows:
  refund:
    skill: skill
    steps:
      - { id: verify, until: shop.get_order }
      - { id: pay, tools: [shop.refund] }
