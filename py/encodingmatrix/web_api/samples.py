"""The sample documents on the web app's start screen."""

from collections.abc import Callable
from dataclasses import dataclass

from ..differential import build_probe_document
from ..sources import Document


@dataclass(frozen=True, slots=True)
class Sample:
    title: str
    mojibake_excerpt: str
    """A short illustration of the defect, displayed on the sample's button."""
    build_document: Callable[[], Document]


def _build_page(title: str, *paragraphs: str, lang: str, meta: str = "", direction: str = "") -> str:
    body = "".join(f"<p>{paragraph}</p>\n" for paragraph in paragraphs)
    declaration = meta and f'<meta charset="{meta}">\n'
    return (
        f'<!DOCTYPE html>\n<html lang="{lang}"{direction and f" dir={direction}"}>\n<head>\n{declaration}'
        f"<title>{title}</title>\n<style>body {{ font-family: sans-serif; margin: 1.5em }}</style>\n</head>\n"
        f"<body>\n<h1>{title}</h1>\n{body}</body>\n</html>\n"
    )


def _misdecode_text(text: str, actual_encoding: str, assumed_encoding: str = "cp1252") -> str:
    return text.encode(actual_encoding).decode(assumed_encoding, "replace")


def _build_shift_jis_as_latin_1() -> Document:
    page = _build_page(
        "京都の小さな宿",
        "鴨川のほとりにある、五部屋だけの静かな旅館です。",
        "朝食には季節の野菜と手作りの豆腐をご用意しております。",
        "ご予約はお電話で承ります。料金表は受付でご覧ください。",
        lang="ja",
    )
    return Document("kyoto.html", page.encode("shift_jis"), "text/html; charset=ISO-8859-1")


def _build_undeclared() -> Document:
    page = _build_page(
        "서울의 작은 책방",
        "골목 끝에 있는 조용한 책방입니다.",
        "매주 토요일 오후에는 함께 책을 읽는 모임이 열립니다.",
        "따뜻한 차는 언제든지 무료로 드실 수 있습니다.",
        lang="ko",
    )
    return Document("seoul.html", page.encode("euc-kr"))


def _build_header_meta_conflict() -> Document:
    page = _build_page(
        "Café de la Théière",
        "Ouvert dès sept heures, même les jours fériés.",
        "Crème brûlée, crêpes et thé glacé à emporter.",
        "Réservez votre table près de la fenêtre pour l’été.",
        lang="fr",
        meta="utf-8",
    )
    return Document("cafe.html", page.encode(), "text/html; charset=ISO-8859-1", "https://cafe.example/")


def _build_koi8_as_windows_1251() -> Document:
    page = _build_page(
        "Библиотека у реки",
        "Читальный зал открыт каждый день, кроме понедельника.",
        "Книги можно взять домой на две недели.",
        "По субботам у нас собирается шахматный клуб.",
        lang="ru",
    )
    return Document("library.html", page.encode("koi8-r"), "text/html; charset=windows-1251", "https://example.ru/")


def _build_wrong_meta() -> Document:
    page = _build_page(
        "مكتبة المدينة",
        "تفتح المكتبة أبوابها كل يوم من الصباح حتى المساء.",
        "يمكن استعارة ثلاثة كتب لمدة أسبوعين.",
        "قاعة الأطفال في الطابق الأول.",
        lang="ar",
        meta="utf-8",
        direction="rtl",
    )
    return Document("maktaba.html", page.encode("cp1256"))


def _build_double_encoded() -> Document:
    page = _build_page(
        "Grüße aus München",
        "Unsere Bäckerei öffnet täglich um fünf Uhr früh.",
        "Süße Brötchen für zwei Personen kosten 4 €.",
        lang="de",
        meta="utf-8",
    )
    return Document("gruesse.html", _misdecode_text(page, "utf-8").encode())


def _build_mixed_encodings() -> Document:
    page = _build_page(
        "El rincón del jardín",
        "Aquí contamos cómo cuidar un huerto pequeño durante el otoño.",
        "COMMENT",
        "La próxima reunión será el miércoles por la mañana.",
        lang="es",
        meta="utf-8",
    )
    comment = "¡Qué buena explicación! Mañana plantaré más limón y orégano.".encode("cp1252")
    return Document("jardin.html", page.encode().replace(b"COMMENT", comment))


def _build_hidden_markup() -> Document:
    # In Shift_JIS, lead byte 0x83 consumes the first "]" and 0x95 consumes the backslash.
    # In ISO-2022-JP, ESC ( B decodes to nothing.
    data = (
        b'<!DOCTYPE html>\n<meta charset="Shift_JIS">\n<title>%s</title>\n<p>%s</p>\n'
        b"<svg><![CDATA[\x83]]></svg><i id=seen-only-by-a-filter>one</i>]]></svg>\n"
        b'<script>const label = "\x95\\"; // ";</script>\n'
        b"<p><\x1b(Bb id=seen-only-in-iso-2022-jp>two</p>\n"
    )
    texts = "見えないタグ", "このページには、読み方によって消える要素があります。"
    return Document("hidden-markup.html", data % tuple(text.encode("shift_jis") for text in texts))


SAMPLES = {
    "header-against-meta": Sample(
        "A header that contradicts its meta",
        _misdecode_text("Café de la Théière", "utf-8"),
        _build_header_meta_conflict,
    ),
    "shift-jis": Sample(
        "Shift_JIS served as Latin-1", _misdecode_text("京都の小さな宿", "shift_jis"), _build_shift_jis_as_latin_1
    ),
    "koi8-r": Sample(
        "KOI8-R served as windows-1251",
        _misdecode_text("Библиотека у реки", "koi8-r", "cp1251"),
        _build_koi8_as_windows_1251,
    ),
    "wrong-meta": Sample(
        "Arabic that claims to be UTF-8", _misdecode_text("مكتبة المدينة", "cp1256", "utf-8"), _build_wrong_meta
    ),
    "encoded-twice": Sample(
        "UTF-8, encoded twice", _misdecode_text("Grüße aus München", "utf-8"), _build_double_encoded
    ),
    "two-encodings": Sample("Two encodings in one page", "El rincón · Ma\ufffdana", _build_mixed_encodings),
    "undeclared": Sample("Nothing declared, so browsers guess", "<meta charset=?>", _build_undeclared),
    "hidden-markup": Sample("Markup that an encoding hides", "<![CDATA[\\x83]]>", _build_hidden_markup),
    "probe": Sample(
        "A probe: lead bytes before markup",
        '\\x81" \\x9F> \\xE0<',
        lambda: Document("probe.html", build_probe_document()),
    ),
}
