"""The SQLite index: its format, writing to it, and finding candidates in it. It treats evidence as opaque."""
