"""Putting a side question early, while another reply is still arriving."""

import threading
from collections.abc import Callable
from contextvars import copy_context

from zteam.commons.chat import Prompt, Reply
from zteam.llm.model import Model, answer_of, recorded
from zteam.runtime.effects import MODEL
from zteam.runtime.scope import Scope, this_scope


class Foresight:
    """It becomes an effect only when it is taken, so that the run is recorded as if it had been asked then."""

    def __init__(self, model: Model, prompt: Prompt, when_ready: Callable[[], None]) -> None:
        asker = this_scope()
        self.reply: Reply | None = None
        self._prompt, self._error = prompt, list[BaseException]()
        self._scope = Scope(asker.run, None, asker.address, MODEL, "")
        self._scope.request, self._scope.context = prompt, asker.context
        self._scope.budget_holders = asker.budget_holders
        self._thread = threading.Thread(target=copy_context().run, args=(self._ask, model, when_ready), daemon=True)
        self._thread.start()

    def take(self) -> Reply:
        return recorded(self._prompt, self._wait)

    def _ask(self, model: Model, when_ready: Callable[[], None]) -> None:
        try:
            with self._scope:
                self.reply = answer_of(model)(self._prompt)
        except BaseException as error:
            self._error.append(error)
        else:
            when_ready()

    def _wait(self, prompt: Prompt) -> Reply:
        self._thread.join()
        this_scope().charge(self._scope.usage)
        this_scope().served_by = self._scope.served_by
        if self.reply is None:
            raise self._error[0]
        return self.reply
