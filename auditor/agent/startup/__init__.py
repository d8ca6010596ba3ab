"""The one folder that goes on the program's `PYTHONPATH`, so that no other name of ours can shadow its modules."""
