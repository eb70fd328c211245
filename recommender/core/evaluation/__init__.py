"""Offline evaluation: split the data, ask the serving code, score its answers and say how sure that is."""
