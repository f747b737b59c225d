"""The legacy encoding of each top-level domain and locale. Unlisted ones default to windows-1252."""

from ..decoding import Encoding

# From Henri Sivonen's proposal and the table that Firefox shipped.
_TLDS_BY_ENCODING = {
    Encoding.BIG5: "hk mo tw xn--j6w193g xn--kprw13d xn--kpry57d xn--mix891f",
    Encoding.EUC_KR: "kp kr xn--3e0b707e",
    Encoding.GBK: "cn sg xn--clchc0ea0b2g2a9gcd xn--fiqs8s xn--fiqz9s xn--yfro4i67o",
    Encoding.ISO_8859_2: "hu pl si",
    Encoding.ISO_8859_7: "gr xn--qxam",
    Encoding.SHIFT_JIS: "jp",
    Encoding.WINDOWS_1250: "cz hr ro sk tm",
    Encoding.WINDOWS_1251: (
        "bg by kg kz mk mn rs ru su tj ua uz xn--80ao21a xn--90a3ac xn--90ae xn--90ais xn--d1alf xn--j1amh "
        "xn--l1acc xn--p1ai"
    ),
    Encoding.WINDOWS_1254: "az tr",
    Encoding.WINDOWS_1255: "il",
    Encoding.WINDOWS_1256: (
        "ae af bh dz eg iq ir jo kw lb ly ma om pk ps qa sa sd sy tn xn--lgbbat1ad8j xn--mgb2ddes "
        "xn--mgb9awbf xn--mgba3a4f16a xn--mgbaam7a8h xn--mgbai9azgqp6j xn--mgbayh7gpa xn--mgbc0a9azcg "
        "xn--mgbcpq6gpa1a xn--mgberp4a5d4ar xn--mgbpl2fh xn--mgbtf8fl xn--mgbtx2b xn--mgbx4cd0ab xn--ogbpf8fl "
        "xn--pgbs0dh xn--wgbh1c xn--wgbl6a xn--ygbi2ammx ye"
    ),
    Encoding.WINDOWS_1257: "ee lt lv",
    Encoding.WINDOWS_1258: "vn",
    Encoding.WINDOWS_874: "th xn--o3cw4h",
}
_LOCALES_BY_ENCODING = {
    Encoding.BIG5: "zh-hant zh-hk zh-mo zh-tw",
    Encoding.EUC_KR: "ko",
    Encoding.GBK: "zh",
    Encoding.ISO_8859_2: "hu pl sl",
    Encoding.ISO_8859_7: "el",
    Encoding.SHIFT_JIS: "ja",
    Encoding.WINDOWS_1250: "cs hr sk",
    Encoding.WINDOWS_1251: "ba be bg kk ky mk ru sah sr tg tt uk",
    Encoding.WINDOWS_1254: "ku tr",
    Encoding.WINDOWS_1255: "he",
    Encoding.WINDOWS_1256: "ar fa",
    Encoding.WINDOWS_1257: "et lt lv",
    Encoding.WINDOWS_1258: "vi",
    Encoding.WINDOWS_874: "th",
}

ENCODING_BY_TLD = {tld: encoding for encoding, tlds in _TLDS_BY_ENCODING.items() for tld in tlds.split()}
ENCODING_BY_LOCALE = {
    locale: encoding for encoding, locales in _LOCALES_BY_ENCODING.items() for locale in locales.split()
}
# The top-level domains that do not select an encoding, each with the reason to display.
EXCLUDED_TLDS = dict.fromkeys(("com", "net", "org"), "is used all over the world") | dict.fromkeys(
    ("ba", "cy", "my"), "has no clear legacy encoding"
)

# File extensions, excluding those that are also top-level domains, such as .pl and .md.
FILE_EXTENSIONS = frozenset(
    "asp aspx cfm cgi css csv gz har htm html js json jsp mht mhtml "
    "php phtml rss shtml svg txt warc xht xhtml xml".split()
)
# ISO 639-1, with the withdrawn codes that software still sends.
TWO_LETTER_LANGUAGES = frozenset(
    "aa ab ae af ak am an ar as av ay az ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz ee "
    "el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik in io "
    "is it iu iw ja ji jv jw ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk "
    "ml mn mo mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc "
    "sd se sg sh si sk sl sm sn so sq sr ss st su sv sw ta te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve "
    "vi vo wa wo xh yi yo za zh zu".split()
)
# Country codes, ISO 639-2 codes and English names that users enter instead of a language tag.
# kr (Kanuri) and tw (Twi) are valid tags, but are far more likely to be country codes.
_INVALID_TAGS_BY_LANGUAGE = {
    "ar": "ara arabic",
    "bg": "bul bulgarian",
    "cs": "cz ces cze czech",
    "da": "dk dan danish",
    "de": "deu ger german",
    "el": "gr ell gre greek",
    "en": "us gb eng english",
    "es": "spa spanish",
    "fa": "ir fas per persian farsi",
    "fr": "fra fre french",
    "he": "il heb hebrew",
    "hu": "hun hungarian",
    "it": "ita italian",
    "ja": "jp jap jpn japanese",
    "ko": "kr kor korean",
    "pl": "pol polish",
    "pt": "por portuguese",
    "ru": "rus russian",
    "th": "tha thai",
    "tr": "tur turkish",
    "uk": "ua ukr ukrainian",
    "vi": "vn vie vietnamese",
    "zh-CN": "cn chi chs zho chinese",
    "zh-TW": "tw hk cht",
}
LANGUAGE_BY_INVALID_TAG = {
    tag: language for language, tags in _INVALID_TAGS_BY_LANGUAGE.items() for tag in tags.split()
}
