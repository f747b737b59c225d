"""A sentence in each language of the model, written for these tests, with the encodings to test it in."""

# ruff: noqa: E501

import pytest

WESTERN = "windows-1252 macintosh"
CENTRAL = "windows-1250 ISO-8859-2"
BALTIC = "windows-1257 ISO-8859-13 ISO-8859-4"
CYRILLIC = "windows-1251 ISO-8859-5 x-mac-cyrillic"

SENTENCES = {
    "en": (WESTERN, "We don’t know why the “old” bridge was closed — it’s been there for years…"),
    "de": (WESTERN, "Die Straße über den Fluss bleibt für größere Fahrzeuge während der Bauarbeiten gesperrt."),
    "fr": (f"{WESTERN} ISO-8859-15", "Ma sœur a déjà réservé une chambre près du château, au cœur de la forêt."),
    "es": (WESTERN, "¿Cuándo llegará el autobús? Mañana los niños irán también a la estación."),
    "pt": (WESTERN, "As informações sobre a exposição não estão disponíveis, mas você já pode ligar."),
    "it": (WESTERN, "La città è più bella di sera, perché così si può passeggiare lungo il fiume."),
    "nl": ("windows-1252", "In België zijn de ideeën over het nieuwe café nog niet helemaal geëvalueerd."),
    "sv": (WESTERN, "Tåget från Göteborg är försenat, och många resenärer får vänta på nästa."),
    "da": ("windows-1252", "Børnene købte æbler på torvet, før de gik hjem til deres forældre igen, uden at sige noget."),
    "no": ("windows-1252", "Været på fjellet blir dårligere i løpet av kvelden, så vi må ikke gå etter at det blir mørkt."),
    "fi": ("windows-1252", "Kesällä järven rannalla on hyvä syödä yhdessä ystävien kanssa."),
    "is": ("windows-1252 ISO-8859-10", "Það er mjög gott veður í dag og við ætlum að ganga upp á fjallið."),
    "fo": ("windows-1252", "Føroyar eru átjan oyggjar, og tað er ikki altíð lætt at sigla ímillum tær."),
    "se": ("ISO-8859-10 ISO-8859-4", "Sámegiella lea máŋgga olbmo eatnigiella, ja mánát ožžot oahpu iežaset gillii čakčat."),
    "ca": ("windows-1252", "Aquesta població té una església molt antiga, però només s’obre els diumenges al matí."),
    "gl": ("windows-1252", "A xente da aldea traballa unha chea de horas, pero tamén ten tempo para a súa familia."),
    "eu": ("windows-1252", "Iruñeko kaleetan jende asko dago gaur, eta bihar ere jaiak izango dira."),
    "af": ("windows-1252", "Hy sê dat die wêreld môre nie baie anders sal wees as wat dit vandag is nie."),
    "id": ("windows-1252", "Kami akan membuka “toko baru” yang lebih besar di tengah kota pada bulan depan."),
    "sq": ("windows-1252", "Ky është një qytet shumë i bukur, dhe çdo ditë vijnë njerëz për të parë kështjellën."),
    "ga": ("windows-1252", "Tá an aimsir go breá inniu agus beidh na páistí ag súgradh ar an trá."),
    "gd": ("windows-1252", "Tha a’ Ghàidhlig ga bruidhinn anns na h-eileanan agus tha mòran dhaoine ag ionnsachadh."),
    "br": ("windows-1252", "Bremañ emañ ar vugale o c'hoari e-kichen an ti, ha goude ez aint da zebriñ e kêr."),
    "cy": ("ISO-8859-14", "Mae'r tŷ ar lan y dŵr, ac roedd y gŵr yn clywed sŵn y môr bob nos."),
    "pl": (CENTRAL, "Wczoraj część mieszkańców poszła na wystawę zdjęć, którą otwarto w śródmieściu."),
    "cs": (CENTRAL, "Příští týden začíná škola a děti už se těší na své nové učitele."),
    "sk": (CENTRAL, "Veľa ľudí chce v lete navštíviť hory, pretože sú tam najkrajšie výhľady."),
    "hu": (CENTRAL, "A következő hétfőn gyönyörű időnk lesz, ezért kirándulni megyünk az erdőbe."),
    "sl": (CENTRAL, "Včeraj smo šli v mesto, kjer so že odprli novo knjižnico, ki je tudi zelo všeč otrokom."),
    "hr": (CENTRAL, "Sljedeće godine grad će izgraditi još jednu školu između željezničke stanice i rijeke."),
    "ro": ("windows-1250", "Această ştire despre situaţia din ţară a fost publicată în această dimineaţă."),
    "tr": ("windows-1254 ISO-8859-3", "İstanbul'da yaşayan öğrenciler yarın sabah değişik bir müzeye gidecekmiş."),
    "mt": ("ISO-8859-3", "Il-ġurnata kienet sabiħa ħafna u ż-żgħażagħ marru l-baħar biċ-ċans kollu."),
    "eo": ("ISO-8859-3", "Hodiaŭ ĉiuj infanoj manĝas en la ĝardeno, ĉar ili ŝatas la freŝan aeron."),
    "lt": (BALTIC, "Šiandien mūsų miesto gyventojai galės aplankyti naują knygų parodą už upės."),
    "lv": (BALTIC, "Šodien pilsētā ir ļoti skaists laiks, tāpēc bērni spēlējas ārā pie jūras."),
    "et": ("windows-1257 ISO-8859-15", "Täna õhtul sööme šokolaadi ja räägime sõpradega, kuidas töö läheb."),
    "vi": ("windows-1258", "Hôm nay thời tiết rất đẹp nên chúng tôi sẽ đi dạo ở công viên với những người bạn."),
    "ru": (f"{CYRILLIC} KOI8-R IBM866", "Вчера вечером Мария встретила старого друга, который живёт рядом с Москвой."),
    "uk": (f"{CYRILLIC} KOI8-U", "Сьогодні в Києві відкрили нову бібліотеку, і вона вже є дуже популярною."),
    "be": (f"{CYRILLIC} KOI8-U", "Учора ўвечары ў Мінску адбылася сустрэча пісьменнікаў з чытачамі."),
    "bg": (CYRILLIC, "Утре сутринта ще пътуваме към София, където ни чакат нашите приятели."),
    "sr": (CYRILLIC, "Јуче је у Београду отворена нова изложба, коју ће моћи да виде сви грађани."),
    "mk": (CYRILLIC, "Утре во Скопје ќе се одржи голем концерт за сите граѓани што сакаат музика."),
    "el": ("windows-1253 ISO-8859-7", "Άνοιξε σήμερα η νέα βιβλιοθήκη της πόλης και οι κάτοικοι είναι χαρούμενοι."),
    "he": ("windows-1255", "הילדים הלכו אתמול עם ההורים שלהם לים ושיחקו שם כל היום."),
    "ar": ("windows-1256 ISO-8859-6", "افتتحت المدينة اليوم مكتبة جديدة يمكن لجميع الطلاب زيارتها في المساء."),
    "fa": ("windows-1256", "امروز بچه ها در پارک بزرگ شهر بازي کردند و بعد به خانه برگشتند."),
    "ur": ("windows-1256", "آج شہر ميں بہت بارش ہوئي ہے اور بچے گھروں ميں کھيل رہے ہيں."),
    "th": ("windows-874", "วันนี้อากาศดีมาก เราจึงไปเดินเล่นที่สวนสาธารณะกับเพื่อน"),
    "ja": ("Shift_JIS EUC-JP ISO-2022-JP", "今日は天気が良いので、友達と公園へ散歩に行きました。"),
    "ko": ("EUC-KR", "오늘은 날씨가 좋아서 친구와 함께 공원에 산책하러 갔습니다."),
    "zh-Hans": ("GBK gb18030", "今天天气很好，我们和朋友一起去公园散步，然后回家吃饭。"),
    "zh-Hant": ("Big5 GBK", "今天天氣很好，我們和朋友一起去公園散步，然後回家吃飯。"),
}  # fmt: skip


def mark_known_failure(request, is_known, reason):
    if is_known:
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
