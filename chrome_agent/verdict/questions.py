"""Telling a dialog that holds an action up with a question from one that the action was meant to open."""

import re
from typing import Literal

# What an action set out to do: use a control, press a shortcut, or give a control a value.
Intent = Literal["activate", "shortcut", "set_value", "look"]

# A longer dialog, or one with more to fill in, is a place to work and not a question.
_MAX_QUESTION_CHARS = 500
_MAX_PROMPT_CHARS = 200
_QUESTION_MARK = re.compile("[?\uff1f\u061f\u00bf]|か。?(?:\\s|$)")
_COMMITTING = re.compile(
    r"(?:save|submit|send|upload|publish|apply|confirm|ok|delete|remove|discard|replace|pay|speichern|löschen|senden"
    r"|enregistrer|supprimer|envoyer|guardar|eliminar|enviar|salva\w*|保存|删除|削除|提交)(?!\s+as\b)\b",
    re.I,
)


def is_question(
    text: str,
    *,
    buttons: int,
    fields: int,
    alert: bool,
    has_list: bool,
    intent: Intent,
    control_name: str,
    opens_dialog: bool,
) -> bool:
    """`opens_dialog`: the markup of the control that was used says that it opens something."""
    if intent == "look" or buttons < 2 or fields > 1 or len(text) > _MAX_QUESTION_CHARS:
        return False
    asks = alert or bool(_QUESTION_MARK.search(text))
    is_prompt = len(text) <= _MAX_PROMPT_CHARS and buttons <= 4 and not has_list
    if intent != "activate":
        return asks or is_prompt
    if opens_dialog or control_name.rstrip().endswith(("…", "...")):
        return False
    commits = bool(_COMMITTING.match(control_name.strip()))
    return (asks and (commits or not fields)) or (commits and is_prompt)
