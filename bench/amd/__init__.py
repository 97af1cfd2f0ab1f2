"""Instruction counts on the simulator. docs/performance-amd.md has the method."""
