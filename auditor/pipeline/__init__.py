"""The steps of an audit, from static rules to the saved record."""
