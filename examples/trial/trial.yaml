# Would a skill beat the server? First: tare export --skill skills/memory --config tare.yaml
runs: 3
timeout: 5m
arms:
  none: { host: claude-code }
  skill:
    host: claude-code
    skills: [skills/memory]
    settings: { permissions: { allow: [Skill, "Bash(tare call:*)"] } }
  server: { host: claude-code, config: tare.yaml }
tasks:
  lids: { prompt: "Which supplier makes the lids?", expect: Glassworks }
