"""Asks for a report's heading and remarks, and finds it a folder of its own."""

from datetime import date
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QPlainTextEdit, QWidget

from workbench.agronomy.season_notes import MAX_NAME, Signature
from workbench.domain.errors import UserError
from workbench.domain.files import file_name, unused_path
from workbench.domain.i18n import tr
from workbench.project.store.folder import Project
from workbench.ui import dialogs, settings


def ask_signature(parent: QWidget, earlier: Signature, *, with_map: bool) -> Signature | None:
    site = QLineEdit(earlier.site, maxLength=MAX_NAME)
    author = QLineEdit(earlier.author or settings.author(), maxLength=MAX_NAME)
    remarks = QPlainTextEdit(tabChangesFocus=True)
    remarks.setPlainText(earlier.remarks)
    positions = QCheckBox(tr("Show the map, and so where the photos were taken"))
    positions.setChecked(earlier.positions)
    form = QFormLayout()
    for title, field in ((tr("Site"), site), (tr("Your name"), author), (tr("Remarks"), remarks)):
        field.setAccessibleName(title)
        form.addRow(title, field)
    if with_map:
        form.addRow("", positions)

    def filled() -> Signature:
        return Signature(
            site=site.text().strip(),
            author=author.text().strip(),
            remarks=remarks.toPlainText().strip(),
            positions=positions.isChecked(),
        )

    def check() -> str | None:
        try:
            filled()
        except UserError as error:
            return str(error)
        return None

    accepted = dialogs.form(
        parent, tr("Report"), tr("Write the report"), form, width=560, check=check
    )
    return filled() if accepted else None


def report_folder(project: Project, name: str) -> Path:
    """A report that may have been signed is never replaced."""
    return unused_path(project.folder / "reports" / file_name(f"{date.today()} {name[:60]}"))
