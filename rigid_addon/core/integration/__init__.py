"""Free flight and free rotation."""
