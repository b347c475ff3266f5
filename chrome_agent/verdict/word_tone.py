"""The tone that markup names and a message's own words suggest. Words are the weakest sign, and the last one tried."""

import re
from functools import cache, lru_cache

from chrome_agent.verdict.evidence import Tone

# Words in class names, data attributes and icon names.
_NAMES: dict[Tone, str] = {
    "error": "error errors err errorlist errornote errormessage errormsg danger invalid negative critical destructive "
    "fail failed failure fatal stderr traceback",
    "warning": "warning warnings warn caution attention",
    "success": "success successful succeeded positive valid ok confirmation",
    "info": "info information informational informative",
}
_ICON_NAMES: dict[Tone, str] = {
    "error": "ban stop",
    "warning": "triangle exclamation",
    "success": "check checkmark tick done",
}

# Stems of failure in some twenty languages. Those of success below count only where none of these is found.
_FAILURE = (
    r"\b(?:errors?|fail(?:ed|ure|s)?|sorry|oops|invalid|incorrect|unable|denied"
    r"|declined|rejected|refused|forbidden"
    r"|unauthori[sz]ed|unsuccessful|expired|exceed(?:s|ed)|wrong"
    r"|(?:could|can|did|was|were)(?: ?not|n['\u2019]?t)|can['\u2019]t"
    r"|(?:is|are) (?:required|missing|taken)"
    r"|already (?:exists|taken|in use|registered)|too (?:short|long|large|big|many|weak)"
    r"|must (?:be|not|contain|have|match|accept|agree)|not (?:saved|sent|allowed|valid|permitted|supported|match|a valid)"
    r"|please (?:enter|fill|correct|fix|provide|try again)"
    r"|fehler\w*|fehlgeschlagen|ungültig\w*|leider|konnten? nicht|pflichtfeld"
    r"|erreurs?|échec|échoué|invalide|impossible|obligatoire"
    r"|fall[óo]|inválid[oa]|no se (?:pudo|puede|ha podido)|obligatorio|incorrect[oa]"
    r"|erro|falh(?:a|ou)|não foi possível|obrigatório|errore|non valid[oa]|impossibile|non riuscit[oa]"
    r"|fout|mislukt|ongeldig\w*|błąd|nie udało|nieprawidłow\w+|chyba|misslyckades|ogiltig\w*|fejl|feil|virhe\w*|epäonnistui"
    r"|hata\w*|ba\u015far\u0131s\u0131z|geçersiz"
    r"|ошибк\w+|не удалось|неверн\w+|помилк\w+|σφάλμα|gagal|kesalahan|lỗi|thất bại)\b"
    r"|错误|失败|无效|无法|不能|錯誤|失敗|無效|無法|エラー|できません|오류|실패|없습니다|خطأ|فشل|تعذر|שגיאה|נכשל|त्रुटि|विफल|ผิดพลาด"
)
_NO_FAILURE = (
    r"\b(?:no|0|zero|without)\s+(?:\w+\s+)?(?:errors?|fail\w*)|\b(?:errors?|failed|failures)\s*:\s*0\b"
    r"|cannot be undone|can['\u2019]t be undone"
)
_SUCCESS = (
    r"\b(?:success\w*|saved|created|updated|added|sent|copied|uploaded|deleted|removed|published|submitted|completed?|done"
    r"|thank(?:s| you)|erfolgreich|gespeichert|enregistr[ée]\w*|succès|guardad[oa]s?|éxito|sucesso|salv(?:o|at[oa])"
    r"|opgeslagen|zapisano|успешно|сохранен\w*)\b|成功|已保存|保存しました|完了|저장되었습니다|بنجاح"
)
_NEGATION = r"\b(?:not|no|never|nothing|none|cannot|only|but|partial\w*|nicht|pas|non|não|niet|nie|не)\b|n['\u2019]t|[未不]"


@lru_cache(maxsize=256)
def name_words(names: str) -> frozenset[str]:
    """The words of class names and attribute values. Conditional utility classes, such as `hover:bg-red`, are left out."""
    plain = " ".join(name for name in names.split() if not re.search(r"[:\[]|^(?:no|not|hide)-", name))
    return frozenset(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", plain).lower()))


def named_tones(words: frozenset[str], *, icon: bool = False) -> set[Tone]:
    tables = (_NAMES, _ICON_NAMES) if icon else (_NAMES,)
    return {tone for table in tables for tone, names in table.items() if not words.isdisjoint(names.split())}


def text_tone(text: str) -> Tone | None:
    text = _pattern(_NO_FAILURE).sub("", text.casefold())
    if _pattern(_FAILURE).search(text):
        return "error"
    return "success" if _pattern(_SUCCESS).search(text) and not _pattern(_NEGATION).search(text) else None


@cache
def _pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use, to keep these long patterns off the start-up path."""
    return re.compile(source)
