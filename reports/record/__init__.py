"""What is saved: `audit.json`, `env.json` and the overrides file."""
