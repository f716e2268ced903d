"""Scenes that belong to no engine, and the means to run them on Koma and on its peers."""
