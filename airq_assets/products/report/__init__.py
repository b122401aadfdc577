"""The report: one self-contained page of evidence, with the numbers and figures behind it as files."""

from airq_assets.products.report.content import ReportContent
from airq_assets.products.report.writer import write_report

__all__ = ["ReportContent", "write_report"]
