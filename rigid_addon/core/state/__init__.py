"""The records that the stages of a step share. Nothing here computes."""
