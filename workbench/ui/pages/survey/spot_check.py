"""She judges the photos that the program draws, and the figure follows."""

from pathlib import Path

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget

from workbench.agronomy.estimation import MIN_ANSWERS
from workbench.domain.boxes import Boxes
from workbench.domain.i18n import tr, tr_n
from workbench.project.survey import spot_checks, to_labels
from workbench.project.survey.seasons import StoredSeason
from workbench.reports import survey_words as words
from workbench.ui import dialogs
from workbench.ui.actions import Action, install
from workbench.ui.pages.survey.judge import Judge
from workbench.ui.pages.survey.model import SeasonModel, SeasonTab
from workbench.ui.tasks import TaskBar
from workbench.ui.widgets import button, card, choice, empty_state, label, row, set_options

_MORE = 10
"""Photos are drawn so many at a time."""


class SpotCheckTab(SeasonTab):
    def __init__(self, model: SeasonModel) -> None:
        super().__init__(model)
        self._steps_back = 0
        self._shown: tuple[int, Path, Boxes] | None = None
        """The photo in view: its row, its path and its stored boxes."""
        self._photo: int | None = None
        self.survey = choice(tr("Survey"), self._pick_survey)
        self.judge, self.bar = Judge(), TaskBar()
        self.judge.image_changed.connect(self._enable)
        self.progress, self.figure = label(style="muted"), label(style="strong", wrap=True)
        self.forecast = label(style="muted", wrap=True)
        keys = [  # not translated: the names of keys
            Action(
                tr("The boxes are right (Space)"), ("Space", "Y"), self._confirm, False, id="right"
            ),
            Action(tr("No finding here (N)"), ("N",), self._clear, False, id="clear"),
            Action(tr("Cannot tell (S)"), ("S",), self._skip, False, id="skip"),
            Action(tr("Back (A)"), ("A", "PgUp"), self._back, id="back"),
        ]
        install(self.judge, keys)
        self.buttons = {
            each.id: button(each.title, each.run, "primary" * (each.id == "right")) for each in keys
        }
        self.label_button = button(tr("Add the answers to the labels"), self._add_to_labels)
        self.label_button.setToolTip(tr("They then teach the next model."))
        self.begin_button = button(tr("Begin"), self._draw, "primary")
        self._start_view = empty_state(
            tr("Correct the figures by a spot check"),
            tr(
                "The program draws photos at random, and more where the model is unsure. Look at "
                "each whole photo, mend its boxes if need be, and press a key. Thirty photos are "
                "a good start."
            ),
            self.begin_button,
        )
        self._end_view = empty_state(
            tr("There is no photo left to judge"), tr("Photos that are left out are not drawn.")
        )
        self._views = QStackedWidget()
        for each in (self._start_view, self.judge, self._end_view):
            self._views.addWidget(each)
        side = card(
            self.survey,
            self.buttons["right"],
            self.buttons["clear"],
            row(self.buttons["back"], self.buttons["skip"]),
            *(self.progress, self.figure, self.forecast),
            None,
            self.label_button,
            self.bar,
            width=290,
        )
        self.setLayout(row((self._views, 1), side))

    def refresh(self) -> None:
        stored, known = self.model.stored, self.survey.count()
        options = [(f"{each.number}. {each.title}", each.number) for each in stored.surveys]
        set_options(self.survey, options[::-1])
        if self.survey.count() != known:
            self.survey.setCurrentIndex(0)
        source, survey = stored.surveys[self._position], stored.season.surveys[self._position]
        self._steps_back = min(self._steps_back, len(source.judged))
        queue = [*source.judged[len(source.judged) - self._steps_back :], *source.waiting][:3]
        self._photo = queue[0] if queue else None
        if queue:
            photo, *upcoming = (stored.detections((self._position, each)) for each in queue)
            if self._shown != (shown := (source.ids[queue[0]], photo.path, photo.boxes)):
                colours = stored.results.class_colours(source.card)
                self.judge.show_photo(photo, colours, [each.path for each in upcoming])
                self._shown = shown
        ended = len(source.judged) >= len(survey.counted)
        self._views.setCurrentWidget(
            self.judge if queue else self._end_view if ended else self._start_view
        )
        self.progress.setText(
            tr(
                "{judged:,} of {photos:,} photos judged",
                judged=survey.drawn_answers,
                photos=len(survey.counted),
            )
        )
        self._show_figure()
        self._enable()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._photo is not None:
            self.judge.setFocus()

    @property
    def _position(self) -> int:
        return self.survey.count() - 1 - self.survey.currentIndex()

    def _show_figure(self) -> None:
        group, measure = self.model.group, self.model.measure
        survey = self.model.stored.season.surveys[self._position]
        now, later = (survey.overall(group.name, measure, more) for more in (0, _MORE))
        self.figure.setText(words.how_much(group.title, now, measure) if now else "")
        forecast = ""
        if (missing := MIN_ANSWERS - survey.drawn_answers) > 0 and len(
            survey.counted
        ) > MIN_ANSWERS:
            forecast = tr_n(
                "After {count} more, the figure rests on your answers alone. Its interval may "
                "widen until then, as less is assumed.",
                "After {count} more, the figure rests on your answers alone. Its interval may "
                "widen until then, as less is assumed.",
                missing,
            )
        elif now and later and now.width and later.width and self._photo is not None:
            forecast = tr(
                "Ten more would narrow the interval by about {share:.0%}.",
                share=max(1 - later.width / now.width, 0),
            )
        self.forecast.setText(forecast)

    def _enable(self) -> None:
        """No photo is judged unseen."""
        stored = self.model.stored
        for name in ("right", "clear"):
            self.buttons[name].setEnabled(self._photo is not None and self.judge.canvas.shows_photo)
        self.buttons["skip"].setEnabled(self._photo is not None)
        self.buttons["back"].setEnabled(
            self._steps_back < len(stored.surveys[self._position].judged)
        )
        self.label_button.setEnabled(bool(stored.season.surveys[self._position].answers))

    def _pick_survey(self) -> None:
        self._steps_back = 0
        self.refresh()

    def _draw(self) -> None:
        position = self._position
        self.model.change(lambda stored: spot_checks.draw(stored, position, _MORE))
        self.judge.setFocus()

    def _confirm(self) -> None:
        if self.judge.canvas.shows_photo:
            self._answer(self.judge.boxes)

    def _clear(self) -> None:
        if self.judge.canvas.shows_photo:
            self._answer(self.judge.without_findings())

    def _skip(self) -> None:
        self._answer(None)

    def _answer(self, boxes: Boxes | None) -> None:
        if (photo := self._photo) is None:
            return
        position, before = self._position, self._steps_back

        def write(stored: StoredSeason) -> StoredSeason:
            stored = spot_checks.save_answers(stored, position, {photo: boxes})
            if len(stored.surveys[position].waiting) < 2:
                return spot_checks.draw(stored, position, _MORE)
            return stored

        self._steps_back = max(before - 1, 0)
        if not self.model.change(write):
            self._steps_back = before
        self.judge.setFocus()

    def _back(self) -> None:
        self._steps_back += 1
        self._shown = None
        self.refresh()
        self.judge.setFocus()

    def _add_to_labels(self) -> None:
        stored, workspace = self.model.stored, self.model.workspace
        answered = to_labels.answered_photos(stored, self._position)

        def add(result: tuple[list[int], list[str]]) -> None:
            labelled = workspace.edit(to_labels.label_with_answers, answered)
            workspace.reload()
            if labelled is not None:
                done = tr_n(
                    "{count} photo got labels.", "{count} photos got labels.", len(labelled)
                )
                workspace.status_message.emit(done)
            if problems := result[1]:
                dialogs.show_lines(
                    self.window(), tr("Import report"), tr("Some photos are gone."), problems
                )

        self.bar.start(
            tr("Importing"),
            lambda task: to_labels.import_photos(stored.project, answered, task.progress),
            add,
        )
