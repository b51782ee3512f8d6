"""The worker for entries that run in Python. Timing and the channel stay in C++."""
