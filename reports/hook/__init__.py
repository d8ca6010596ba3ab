"""What `auditor check` and `auditor explain` print. Nothing here imports anything heavy."""
