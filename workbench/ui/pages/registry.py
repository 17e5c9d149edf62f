"""The table of pages. To add a page, write its package beside the others and add a row here.

The row gives it its tab and its key, Ctrl and its number. Other code opens it by its id, with
`workspace.page_wanted.emit("label")`.
"""

from dataclasses import dataclass

from workbench.domain.i18n import tr_as


@dataclass(frozen=True)
class PageEntry:
    id: str
    title: str
    class_path: str
    """A subclass of `Page`, as `module:name`. It is imported when the page is first shown."""


PAGES = (
    PageEntry("photos", tr_as("page", "Photos"), "workbench.ui.pages.photos:PhotosPage"),
    PageEntry("label", tr_as("page", "Label"), "workbench.ui.pages.label:LabelPage"),
    PageEntry("dataset", tr_as("page", "Dataset"), "workbench.ui.pages.dataset:DatasetPage"),
    PageEntry("train", tr_as("page", "Train"), "workbench.ui.pages.train:TrainPage"),
    PageEntry("compare", tr_as("page", "Compare"), "workbench.ui.pages.compare:ComparePage"),
    PageEntry("deploy", tr_as("page", "Deploy"), "workbench.ui.pages.deploy:DeployPage"),
    PageEntry("survey", tr_as("page", "Survey"), "workbench.ui.pages.survey:SurveyPage"),
)
"""In the order of the work."""
