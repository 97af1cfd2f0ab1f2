"""What Heddle costs apart from running kernels. docs/overheads.md has the method."""

from .overheads import MEASUREMENTS, report

__all__ = ["MEASUREMENTS", "report"]
