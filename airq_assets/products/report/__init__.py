"""The report: one self-contained page of evidence, with the numbers and figures behind it as files."""

from airq_assets.products.report.content import Holdings, ReportContent
from airq_assets.products.report.writer import update_report, write_report

__all__ = ["Holdings", "ReportContent", "update_report", "write_report"]
