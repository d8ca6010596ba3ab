"""Pure mathematics. Nothing here knows a submission or the lab."""
