# Each example brings the tools of `shop` in its own framework's form.
expose: search
preselect: 4

tools:
  shop.get_order: { effect: read }

flows:
  refund:
    skill: ../python/skill
    steps:
      - { id: verify, until: shop.get_order }
      - { id: pay, tools: [shop.refund] }
